"""`explain`: what an operator does."""
