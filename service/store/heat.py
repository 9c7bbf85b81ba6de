"""A session's heat map by minute, which is kept for as long as the session.

A commit appends a few bytes a frame to a list in Redis. The archiver folds that into days in the
media store. A day has a sparse file by minute and a small one of its total, so a long period reads
minutes only at its two ends.
"""

import secrets
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
import orjson
from numpy.typing import NDArray

from service.store.archive import Archive
from service.store.compression import compress, decompress
from service.store.connection import Database
from service.store.files import Files
from service.store.sessions import Session
from service.store.transaction import Transaction
from tracker_core import FrameResult, HeatMap

_DAY_MINUTES = 24 * 60
_CELLS = HeatMap.ROWS * HeatMap.COLUMNS
_HEADER = struct.Struct("<qIII")
"""A frame's minute, the microseconds that it stands for, its width and its height."""
_LONGEST_MICROSECONDS = 2**32 - 1
_PAGE = 10_000
_SIZE_FIELD = b"size"


def heat_entry(result: FrameResult, seconds: float) -> bytes | None:
    """What a frame adds to the heat map: a header, and the cell of each track."""
    if not (cells := HeatMap.cells(result)):
        return None
    microseconds = min(round(seconds * 1e6), _LONGEST_MICROSECONDS)
    header = _HEADER.pack(int(result.timestamp // 60), microseconds, result.width, result.height)
    return header + struct.pack(f"<{len(cells)}H", *cells)


class _Table(NamedTuple):
    """Row `i` says that tracks spent `microseconds[i]` in `cells[i]` during `minutes[i]`."""

    minutes: NDArray[np.int64]
    cells: NDArray[np.int64]
    microseconds: NDArray[np.int64]

    @classmethod
    def of_entries(cls, entries: Sequence[bytes]) -> Self:
        headers = np.array([_HEADER.unpack_from(entry) for entry in entries], np.int64)
        counts = [(len(entry) - _HEADER.size) // 2 for entry in entries]
        rows = np.repeat(headers.reshape(-1, 4), counts, axis=0)
        cells = np.frombuffer(b"".join(entry[_HEADER.size :] for entry in entries), "<u2")
        return cls(rows[:, 0], cells.astype(np.int64), rows[:, 1])

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        planes = np.frombuffer(decompress(data), np.uint8).reshape(8, -1)
        steps, cells, microseconds = planes.T.copy().view("<i8").reshape(3, -1)
        return cls(np.cumsum(steps), cells, microseconds)

    def to_bytes(self) -> bytes:
        """The columns, minutes as steps, with bytes of like significance together, compressed."""
        columns = np.concatenate([np.diff(self.minutes, prepend=0), self.cells, self.microseconds])
        return compress(columns.astype("<i8").view(np.uint8).reshape(-1, 8).T.tobytes())

    def select(self, rows: NDArray[np.bool_]) -> _Table:
        return _Table(*(column[rows] for column in self))

    def summed(self, first_minute: int, minutes: int) -> _Table:
        """Sums over periods of so many minutes, none of which begins before `first_minute`."""
        keys = (self.minutes - first_minute) // minutes * _CELLS + self.cells
        unique, places = np.unique(keys, return_inverse=True)
        sums = np.bincount(places, self.microseconds).astype(np.int64)
        return _Table(first_minute + unique // _CELLS * minutes, unique % _CELLS, sums)


class Heat:
    kind = "heat"

    def __init__(self, database: Database, files: Files, archive: Archive) -> None:
        self._database = database
        self._files = files
        self._archive = archive

    def write(self, transaction: Transaction, session: Session, entries: Sequence[bytes]) -> int:
        """Add frames' `heat_entry`. Returns the bytes that this adds to Redis."""
        transaction.add_each("RPUSH", session.key.keys.heat, entries)
        return sum(map(len, entries))

    def during(
        self, session: Session, start: float, end: float
    ) -> tuple[HeatMap, tuple[int, int] | None]:
        """The heat of the minutes that `start` to `end` touches, and the latest picture's size."""
        while True:
            revision = self._archive.revision(session)
            entries, (days, size) = self._recent(session), self._days(session)
            if self._archive.revision(session) == revision:  # Nothing moved between the reads.
                break
        first, last = np.floor(start / 60), np.ceil(end / 60)
        heat = HeatMap()
        for table in (*self._archived(session, days, first, last), _Table.of_entries(entries)):
            _, cells, microseconds = table.select((first <= table.minutes) & (table.minutes < last))
            heat.seconds += np.bincount(cells, microseconds / 1e6, _CELLS).reshape(HeatMap.ROWS, -1)
        return heat, _HEADER.unpack_from(entries[-1])[2:] if entries else size

    def count_recent(self, session: Session) -> int:
        return int(self._database.call("LLEN", session.key.keys.heat))

    def fold(self, session: Session) -> None:
        """Move the recent frames into their days."""
        keys, transaction = session.key.keys, self._archive.begin(session)
        entries, (tokens, _) = self._recent(session), self._days(session)
        if not entries:
            return
        recent = _Table.of_entries(entries)
        days = recent.minutes // _DAY_MINUTES
        for day in np.unique(days).tolist():
            self._add_to_day(transaction, session, day, tokens.get(day), recent.select(days == day))
        size = orjson.dumps(_HEADER.unpack_from(entries[-1])[2:])
        transaction.add("HSET", keys.heat_days, _SIZE_FIELD, size)
        transaction.add("LTRIM", keys.heat, len(entries), -1)
        self._archive.note_move(transaction, session, self.kind)
        transaction.commit()

    def trim(self, transaction: Transaction, session: Session, kept: int) -> None:
        transaction.add("LTRIM", session.key.keys.heat, -kept, -1)

    def _archived(
        self, session: Session, days: dict[int, str], first: float, last: float
    ) -> Iterator[_Table]:
        for day, token in days.items():
            begins, ends = day * _DAY_MINUTES, (day + 1) * _DAY_MINUTES
            if first < ends and begins < last:
                minutes = _DAY_MINUTES if first <= begins and ends <= last else 1
                yield _Table.from_bytes(self._files.read(_file(session, day, token, minutes)))

    def _add_to_day(
        self, transaction: Transaction, session: Session, day: int, token: str | None, table: _Table
    ) -> None:
        shard, new_token = session.key.shard, secrets.token_hex(4)
        if token:
            earlier = _Table.from_bytes(self._files.read(_file(session, day, token, 1)))
            table = _Table(*map(np.concatenate, zip(earlier, table, strict=True)))
        for minutes in (1, _DAY_MINUTES):
            table = table.summed(day * _DAY_MINUTES, minutes)
            name = _file(session, day, new_token, minutes)
            self._files.write_for(transaction, shard, name, table.to_bytes())
            if token:
                self._files.discard(transaction, shard, _file(session, day, token, minutes))
        transaction.add("HSET", session.key.keys.heat_days, day, new_token)

    def _recent(self, session: Session) -> list[bytes]:
        key, entries = session.key.keys.heat, []
        for first in range(0, self.count_recent(session), _PAGE):
            entries += self._database.call("LRANGE", key, first, first + _PAGE - 1)
        return entries

    def _days(self, session: Session) -> tuple[dict[int, str], tuple[int, int] | None]:
        """The token in the names of each day's files, and the size of the last picture in them."""
        fields = self._database.call("HGETALL", session.key.keys.heat_days)
        size = fields.pop(_SIZE_FIELD, None)
        tokens = {int(day): token.decode() for day, token in fields.items()}
        return tokens, size and tuple(orjson.loads(size))


def _file(session: Session, day: int, token: str, minutes: int) -> str:
    return f"{session.incarnation}/history/heat/{day}-{token}-{minutes}.zst"
