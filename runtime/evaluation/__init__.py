"""Measuring a model: on logs, on scripts and against another model."""
