"""The .dm language: text to syntax tree."""
