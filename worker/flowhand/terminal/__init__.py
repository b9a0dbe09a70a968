"""Shows turns and proposals in a terminal."""
