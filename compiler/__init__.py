"""Syntax tree to Program."""
