"""HTTP: routes that feed the queue, and the chat page."""
