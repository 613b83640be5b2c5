"""The genetic algorithm on bit strings."""
