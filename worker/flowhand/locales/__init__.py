"""Prompts, rules and messages in each language: the shipped `locales/`, with the operator's on top."""
