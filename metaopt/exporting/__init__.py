"""Operators as readable Python that needs only NumPy."""
