"""The families of bit-string problems. Each module lists its own in FAMILIES."""
