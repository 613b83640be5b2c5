"""Giving freed memory back to the system."""

import ctypes
import platform


def release_freed_memory() -> None:
    """glibc would keep what parsing a large file has freed, which is as much as the instance."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
