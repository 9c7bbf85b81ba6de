"""The names of a session's parts, and how parts are joined into one string of bytes.

| Part | Holds |
|---|---|
| `format` | The version, in decimal |
| `settings`, `session` | JSON |
| `totals/LEVEL` | JSON: rows of a counter and an amount, which add up to the totals |
| `tracks/KEY` | One track, as JSON |
| `estimates`, `columns` | The tracks' estimates as raw records, and their fields' names and types |
| `people/ID`, `people/visits`, `people/session` | Who tracks are: see `people.memory` |
| `signatures/ID`, `figures/ID/NAME` | What a current track looks like to the embedder |
| `appearance` | JSON: the names of the remaining parts, and what each track's model was made by |
| `models/KEY/NAME`, `looks/KEY/NAME`, `templates/KEY` | An array of one track |
| `camera/NAME`, `detector/NAME`, `trail/NAME` | An array of the whole session |

An array is a line of JSON with its type and shape, then its bytes.
"""

import struct
import zlib
from collections.abc import Mapping

from tracker_core.errors import StateError

FORMAT_VERSION = 2

_APPEARANCE = (
    *("appearance", "models/", "templates/", "looks/", "signatures/", "figures/"),
    *("trail/", "camera/", "detector/"),
)
_MAGIC = b"KEEPSIGHT"
_LENGTHS = struct.Struct("<HI")
_CHECKSUM_BYTES = 4


def is_appearance(name: str) -> bool:
    """Whether this part of `Tracker.to_parts` can be learnt again from later frames."""
    return name.startswith(_APPEARANCE)


def join(parts: Mapping[str, bytes]) -> bytes:
    """All parts as one string of bytes, under a checksum."""
    pieces = [_MAGIC]
    for name, part in sorted(parts.items()):
        encoded = name.encode()
        pieces += _LENGTHS.pack(len(encoded), len(part)), encoded, part
    body = b"".join(pieces)
    return body + _checksum(body)


def split(data: bytes) -> dict[str, bytes]:
    """The inverse of `join`."""
    body = bytes(data[:-_CHECKSUM_BYTES])
    if not body.startswith(_MAGIC):
        raise StateError("These bytes are not a tracker's saved state.")
    if _checksum(body) != data[-_CHECKSUM_BYTES:]:
        raise StateError("The saved state is damaged or cut short: its checksum is wrong.")
    parts, end = {}, len(_MAGIC)
    while end + _LENGTHS.size <= len(body):
        name_length, length = _LENGTHS.unpack_from(body, end)
        start = end + _LENGTHS.size + name_length
        end = start + length
        parts[body[start - name_length : start].decode(errors="replace")] = body[start:end]
    return parts


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(_CHECKSUM_BYTES, "little")
