"""Says in plain words, in the user's language, what steps do and what an edit changes."""
