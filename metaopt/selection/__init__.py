"""Selection schemes, shared by the inner solvers and the outer loop."""
