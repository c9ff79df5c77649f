"""Other systems' logs and bots."""
