"""Conversations over HTTP, and the stores that keep them."""
