"""Each user's history, preferences, facts and flow templates."""
