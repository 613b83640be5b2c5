"""Inner solvers: what an operator runs inside."""
