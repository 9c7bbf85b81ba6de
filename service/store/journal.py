"""The latest changes to a session's essential parts, each compressed against the one before.

Two frames change much the same parts to much the same bytes, so an entry is less than half the size
of its parts compressed one by one. A full journal is written to the parts' hash, and starts again.
"""

from collections.abc import Iterable, Mapping

import orjson

from service.store.compression import compress, decompress

Changes = Mapping[str, bytes | None]
"""Parts by name. None means that the part was removed."""

_MOST_ENTRIES = 50
_MOST_ENTRY_BYTES = 256 * 1024


class Journal:
    def __init__(self, entries: Iterable[bytes] = ()) -> None:
        self.changes: dict[str, bytes | None] = {}
        """What all its entries come to."""
        self._length = 0
        self._previous = b""
        for entry in entries:
            plain = decompress(entry, self._previous)
            self._advance(plain, _parse(plain))

    def has_room_for(self, changes: Changes) -> bool:
        size = sum(len(data) for data in changes.values() if data)
        return self._length < _MOST_ENTRIES and size <= _MOST_ENTRY_BYTES

    def append(self, changes: Changes) -> bytes:
        """The entry to store: a line of JSON with each part's length, and then their bytes."""
        lengths = {name: None if data is None else len(data) for name, data in changes.items()}
        plain = b"".join((orjson.dumps(lengths), b"\n", *filter(None, changes.values())))
        entry = compress(plain, self._previous)
        self._advance(plain, changes)
        return entry

    def _advance(self, plain: bytes, changes: Changes) -> None:
        self.changes.update(changes)
        self._length += 1
        self._previous = plain


def _parse(plain: bytes) -> Changes:
    end = plain.index(b"\n") + 1
    changes = {}
    for name, length in orjson.loads(plain[:end]).items():
        start, end = end, end + (length or 0)
        changes[name] = None if length is None else plain[start:end]
    return changes
