"""The register machine: instructions, listings, the simplifier and the compiler."""
