"""Short formulas that classify the rows of a table."""
