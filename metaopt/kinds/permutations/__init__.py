"""Permutations: tours, sequences and layouts."""
