"""Measuring what an operator does."""
