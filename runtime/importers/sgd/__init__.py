"""Bringing in a service of the Schema-Guided Dialogue corpus."""
