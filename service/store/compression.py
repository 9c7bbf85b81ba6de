"""Zstandard, for all that is stored compressed."""

import threading

import zstandard

_LEVEL = 1  # On results and arrays, higher levels are slower and no smaller.


class _Contexts(threading.local):
    """Making a context costs more than compressing a result, and threads cannot share one."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(_LEVEL)
        self.decompressor = zstandard.ZstdDecompressor()


_contexts = _Contexts()


def compress(data: bytes) -> bytes:
    return _contexts.compressor.compress(data)


def decompress(data: bytes) -> bytes:
    return _contexts.decompressor.decompress(data)
