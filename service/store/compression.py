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


def compress(data: bytes, like: bytes = b"") -> bytes:
    """`like` is data that resembles this, and that `decompress` will be given too."""
    if like:
        return zstandard.ZstdCompressor(_LEVEL, _dictionary(like)).compress(data)
    return _contexts.compressor.compress(data)


def decompress(data: bytes, like: bytes = b"") -> bytes:
    if like:
        return zstandard.ZstdDecompressor(_dictionary(like)).decompress(data)
    return _contexts.decompressor.decompress(data)


def _dictionary(content: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(content, zstandard.DICT_TYPE_RAWCONTENT)
