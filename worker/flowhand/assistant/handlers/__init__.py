"""One handler for each route of `intent/routes.py`. `turn.py` picks it."""
