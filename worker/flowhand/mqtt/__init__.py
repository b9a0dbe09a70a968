"""The broker: connections, topics and delivery."""
