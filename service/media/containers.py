"""Whether a video file is as long as its own header says.

FFmpeg ends many cut files without complaint. Durations and frame counts are often wrong in whole
files, so the test is on bytes.
"""

import io
from typing import IO

_EBML = b"\x1a\x45\xdf\xa3"
_TRANSPORT_PACKET = 188
_MAX_BOXES = 100_000


def is_cut(file: IO[bytes], formats: str) -> bool:
    """Whether the file is truncated. `formats` is FFmpeg's name for its container.

    The file's position is kept.
    """
    position = file.tell()
    size = file.seek(0, io.SEEK_END)
    try:
        match formats.split(",")[0]:
            case "mov":
                return _mp4_length(file, size) > size
            case "matroska":
                return _matroska_length(_read(file, 0, 256)) > size
            case "avi":
                return size < int.from_bytes(_read(file, 4, 4), "little") + 8 < 2**32
            case "mpegts":
                head = _read(file, 0, 3 * _TRANSPORT_PACKET)
                return head[::_TRANSPORT_PACKET] == b"GGG" and size % _TRANSPORT_PACKET != 0
            case _:
                return False
    finally:
        file.seek(position)


def _mp4_length(file: IO[bytes], size: int) -> int:
    """Where the last box of media ends. Phones append other data, which is no box."""
    end = 0
    for _ in range(_MAX_BOXES):
        head = _read(file, end, 16)
        length = int.from_bytes(head[:4])
        if length == 1:
            length = int.from_bytes(head[8:])
        if length < 8:
            break
        if end + length >= size:
            return end + length if head[4:8] in (b"mdat", b"moof", b"moov") else size
        end += length
    return end


def _matroska_length(head: bytes) -> int:
    """Where the segment ends, which follows the header; 0 if a live recorder left that open."""
    end = 0
    for _ in ("header", "segment"):
        start = end + len(_EBML)
        if start >= len(head):
            return 0
        width = 9 - head[start].bit_length()
        unknown = 2 ** (7 * width) - 1
        length = int.from_bytes(head[start : start + width]) & unknown
        if length == unknown:
            return 0
        end = start + width + length
    return end


def _read(file: IO[bytes], offset: int, count: int) -> bytes:
    file.seek(offset)
    return file.read(count)
