"""The `Build` route. The files named `building_*` are the guided builder for small models."""
