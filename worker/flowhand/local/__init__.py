"""The local stack: provisions and supervises the servers that `flowhand up` starts."""
