"""MOSES: program search in demes of knobs built round exemplars in normal form."""
