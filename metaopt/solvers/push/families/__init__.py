"""The families of tasks that Push solves. Each module lists its own in FAMILIES."""
