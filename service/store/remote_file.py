"""Reads a file in S3 by ranges, fetching little more than is read."""

import io
import math
import os
from collections import OrderedDict
from collections.abc import Callable

_FIRST_FETCH_BYTES = 32 * 1024
_LARGEST_FETCH_BYTES = 4 * 1024**2
_CACHE_BYTES = 16 * 1024**2


class FetchLimitError(OSError):
    """More was fetched than the reader allowed."""


class RemoteFile(io.RawIOBase):
    """Fetches double in size while reading runs on, and start small again after a jump.

    So a decoder gets large blocks, while opening a fragmented MP4, which visits the head of every
    fragment, skips what lies between. The latest fetches are kept, as a video is opened repeatedly.

    Beyond `most_bytes` the file seems to end, and its `with` block then raises `FetchLimitError`,
    whatever the reader made of that.
    """

    def __init__(
        self, fetch: Callable[[int, int], bytes], size: int, most_bytes: int | None = None
    ) -> None:
        self._fetch = fetch
        self._size = size
        self._allowance = most_bytes or math.inf
        self._position = 0
        self._fetched: OrderedDict[int, bytes] = OrderedDict()
        self._fetched_bytes = 0

    def __exit__(self, *_: object) -> None:
        self.close()
        if self._allowance < 0:
            raise FetchLimitError("Reading the file needs too much of it.")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise ValueError("Seek before the start of the file")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        end = self._size if size < 0 else min(self._position + size, self._size)
        pieces = []
        while self._position < end and (block := self._block(end)):
            start, data = block
            pieces.append(data[self._position - start : end - start])
            self._position += len(pieces[-1])
        return b"".join(pieces)

    def _block(self, wanted_end: int) -> tuple[int, bytes] | None:
        """A fetched range that holds the position, with its start. None beyond the limit."""
        length = _FIRST_FETCH_BYTES
        for start, data in reversed(self._fetched.items()):
            if start <= self._position < start + len(data):
                self._fetched.move_to_end(start)
                return start, data
            if start + len(data) == self._position:
                length = min(max(2 * len(data), length), _LARGEST_FETCH_BYTES)
        start = self._position
        end = min(max(start + length, wanted_end), self._size)
        self._allowance -= end - start
        if self._allowance < 0:
            return None
        if not (data := self._fetch(start, end)):
            raise OSError("The stored file is shorter than it was.")
        while self._fetched and self._fetched_bytes + len(data) > _CACHE_BYTES:
            self._fetched_bytes -= len(self._fetched.popitem(last=False)[1])
        self._fetched[start] = data
        self._fetched_bytes += len(data)
        return start, data
