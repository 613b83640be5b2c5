"""The state of one run on a bit string, shared by the machine, the problems and the GA."""
