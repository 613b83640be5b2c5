"""Problem families, their generators and files, and classes of instances."""
