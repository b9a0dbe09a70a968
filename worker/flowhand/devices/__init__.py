"""Live devices: one worker watches their topics, and every worker reads what it heard from Redis."""
