"""Training, extending and going on learning."""
