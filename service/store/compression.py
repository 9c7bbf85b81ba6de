"""Zstandard, for all that is stored compressed."""

import threading
from compression import zstd

_LEVEL = 1  # On results and arrays, higher levels are slower and no smaller.


class _Contexts(threading.local):
    """Making a context costs more than compressing a result, and threads cannot share one."""

    def __init__(self) -> None:
        self.compressor = zstd.ZstdCompressor(_LEVEL)


_contexts = _Contexts()


def compress(data: bytes, like: bytes = b"") -> bytes:
    """`like` is data that resembles this, and that `decompress` will be given too."""
    if like:
        return zstd.compress(data, _LEVEL, zstd_dict=_prefix(like))
    return _contexts.compressor.compress(data, zstd.ZstdCompressor.FLUSH_FRAME)


def decompress(data: bytes, like: bytes = b"") -> bytes:
    return zstd.decompress(data, _prefix(like) if like else None)


def _prefix(content: bytes) -> tuple[zstd.ZstdDict, int]:
    # A dictionary must have at least eight bytes.
    return zstd.ZstdDict(content.rjust(8), is_raw=True).as_prefix
