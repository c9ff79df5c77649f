"""Program and weights to behaviour."""
