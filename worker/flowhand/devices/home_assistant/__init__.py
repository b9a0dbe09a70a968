"""Home Assistant: its MQTT discovery, and its entities as Node-RED is connected to them."""
