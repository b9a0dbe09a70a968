"""Reads a request for an automation with a small model that is trained for that one job."""
