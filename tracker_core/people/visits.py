"""Visits: what is remembered of tracks. Importing this loads neither Numba nor OpenCV."""

from collections.abc import Iterable

import numpy as np

from tracker_core.arrays import Floats, Record, Records

LENGTH = 256
EMBEDDING = 0
"""The `kind` of a signature that the embedder made. Any other is HOGC, and the code of a label."""
NO_PERSON = 0

VISIT = np.dtype(
    [
        ("track_id", "<i8"),
        ("person", "<i8"),
        ("first_timestamp", "<f8"),
        ("last_timestamp", "<f8"),
        ("first_frame", "<i8"),
        ("last_frame", "<i8"),
        # The time from which `remember` runs.
        ("kept_at", "<f8"),
        # Names its picture, for a store that keeps one; 0 for none.
        ("picture", "<u8"),
        ("kind", "<i8"),
        # What makes `signature` a unit vector; 0 while the track has had no usable view.
        ("scale", "<f4"),
        ("ended", "<u4"),
        ("signature", "i1", (LENGTH,)),
    ]
)
"""A stored format: these are the bytes of a visit in a tracker's state and in the service."""

_BLOCK_ROWS = 512  # As floats, this many signatures stay in the CPU's cache.


def signed(vector: Floats, kind: int = EMBEDDING) -> Record:
    """A visit that holds only a signature: `vector`, of any scale, in a byte for each number."""
    visit: Record = np.zeros(1, VISIT)[0]
    visit["kind"] = kind
    if peak := float(np.abs(vector).max()):
        levels = np.rint(vector * (127 / peak))
        visit["signature"][: len(vector)] = levels
        visit["scale"] = 1 / np.linalg.norm(levels.astype(np.float64))
    return visit


def cosines(visits: Records, wanted: Record) -> Floats:
    """Each visit's similarity to `wanted`, or -1 where the two cannot be compared.

    Sums of products of bytes are exact in single precision, so no result depends on its block.
    """
    query, signatures = wanted["signature"].astype(np.float32), visits["signature"]
    products = np.empty(len(visits), np.float32)
    for start in range(0, len(visits), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        products[block] = signatures[block].astype(np.float32) @ query
    products *= visits["scale"] * wanted["scale"]
    products[(visits["kind"] != wanted["kind"]) | (visits["scale"] == 0)] = -1
    return products


class VisitTable:
    """One session's visits, one for each track, in no order."""

    def __init__(self, rows: Records | None = None) -> None:
        self._buffer = np.zeros(0, VISIT) if rows is None else rows
        self._count = len(self._buffer)

    @property
    def rows(self) -> Records:
        """Valid until the table changes."""
        return self._buffer[: self._count]

    def put(self, visit: Record) -> None:
        """Add a visit, or replace that of the same track."""
        found = np.flatnonzero(self.rows["track_id"] == visit["track_id"])
        if len(found):
            self._buffer[found[0]] = visit
        else:
            self._append(np.array([visit], VISIT))

    def replace(self, track_ids: Iterable[int], visits: Records) -> None:
        """Remove these tracks' visits, and add `visits`, which must be of those tracks."""
        self.remove(track_ids)
        self._append(visits)

    def remove(self, track_ids: Iterable[int]) -> None:
        for index in np.flatnonzero(np.isin(self.rows["track_id"], list(track_ids)))[::-1]:
            self._count -= 1
            self._buffer[index] = self._buffer[self._count]

    def _append(self, visits: Records) -> None:
        count = self._count + len(visits)
        if count > len(self._buffer):
            grown = np.zeros(count + count // 8 + 8, VISIT)
            grown[: self._count] = self.rows
            self._buffer = grown
        self._buffer[self._count : count], self._count = visits, count
