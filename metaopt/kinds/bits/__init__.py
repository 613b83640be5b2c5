"""Bit strings."""
