"""Reads Home Assistant's MQTT discovery messages. Their templates are read, and never run."""
