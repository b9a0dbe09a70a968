"""Redis: the client, every key name and the stored format's version."""
