"""Tickets and inboxes: order within a conversation, concurrency across conversations."""
