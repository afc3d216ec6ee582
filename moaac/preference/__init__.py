"""Choosing by preference: among incumbents, or in a space whose only judge is a person."""
