"""Regression: a program leaves terms on the float stack, and least squares weighs them."""
