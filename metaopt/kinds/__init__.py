"""The kinds of solution that the GA can search. Each is one package."""
