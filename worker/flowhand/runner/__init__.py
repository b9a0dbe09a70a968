"""Claims work from the queue, runs it, publishes the replies and finishes it."""
