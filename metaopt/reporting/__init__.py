"""Showing progress and results."""
