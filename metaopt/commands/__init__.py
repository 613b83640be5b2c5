"""The verbs of the Python API. The command line is a thin layer over them."""
