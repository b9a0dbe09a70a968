"""The ways in. Each validates a request, then enqueues it."""
