"""The small interfaces that kinds, families and solvers meet at."""
