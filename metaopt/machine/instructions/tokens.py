"""Instructions that walk the tokens of two Push genomes."""
