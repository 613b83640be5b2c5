"""The families whose solutions are assignments."""
