"""Node-RED's Admin API."""
