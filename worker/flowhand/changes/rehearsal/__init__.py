"""Tries a proposed flow on a scratch Node-RED. It is imported only where one is configured."""
