"""One turn of a conversation, from acts to actions and a reply."""
