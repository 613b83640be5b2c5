"""The families of tasks that MOSES solves. Each module lists its own in FAMILIES."""
