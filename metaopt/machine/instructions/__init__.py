"""The instructions that belong to no one kind or solver."""
