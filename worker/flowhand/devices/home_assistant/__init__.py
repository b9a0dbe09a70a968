"""Reads Home Assistant's MQTT discovery messages. Their templates are read, and never run."""

from flowhand.devices.home_assistant.components import entities

__all__ = ["entities"]
