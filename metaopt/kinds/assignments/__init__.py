"""Assignments: a value for each position."""
