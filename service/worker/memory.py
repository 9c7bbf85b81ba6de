"""Gives freed memory back to the system."""

import ctypes

_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None)


def release_freed() -> None:
    """glibc keeps freed memory that lies below a block in use, until it is asked. Others do not."""
    if _TRIM:
        _TRIM(0)
