"""The outer loop. It knows no solver or problem by name."""
