"""The inner solvers. Each is imported when it is first asked for."""
