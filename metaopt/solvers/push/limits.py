"""Limits on the values in a task's cases, which Push programs share."""

MAX_NUMBER = 10**12
MAX_LENGTH = 5000  # of a string or vector
MAX_OUTPUTS = 63

TOO_LARGE = f"numbers are at most {MAX_NUMBER:,} in size"
TOO_LONG = f"a string or vector has at most {MAX_LENGTH:,} members"
