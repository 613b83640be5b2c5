"""The families whose solutions are permutations."""
