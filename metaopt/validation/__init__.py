"""Proving on unseen instances whether an operator beats the strongest baseline."""
