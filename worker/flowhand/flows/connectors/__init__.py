"""Systems other than MQTT. A step names a place in one by an address, wherever it takes a topic."""
