"""Each task can be passed, and is not passed by doing nothing or the wrong thing."""
