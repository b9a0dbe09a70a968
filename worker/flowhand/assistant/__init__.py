"""One turn of a conversation, and the calls. Nothing here knows a transport."""
