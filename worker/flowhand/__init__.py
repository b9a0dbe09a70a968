"""Flowhand, an AI assistant for Node-RED. The public Python API is `flowhand.plugins` alone."""

__version__ = "0.1.0"
