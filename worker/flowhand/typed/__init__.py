"""Typed answers: check a request's JSON Schema, fit it to a model server, and hold the reply to it."""
