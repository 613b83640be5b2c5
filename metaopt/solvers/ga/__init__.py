"""The genetic algorithm on any kind of solution."""
