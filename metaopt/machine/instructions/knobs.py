"""Instructions for the knobs of a MOSES deme."""
