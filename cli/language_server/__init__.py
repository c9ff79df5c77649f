"""The language server. Only `server.py` knows the protocol; the rest deal in spans and text."""
