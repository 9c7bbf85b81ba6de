"""Counts over time, as sparse columns that NumPy can select from and sum."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import orjson
from numpy.typing import NDArray

from tracker_core import Counter

Integers = NDArray[np.int64]

_STORED_TYPES = "<i8", "<u4", "<f8"


@dataclass(frozen=True)
class CountTable:
    """Row `i` says that `counters[indices[i]]` grew by `amounts[i]` at `times[i]`, in seconds."""

    counters: Sequence[Counter]
    times: Integers
    indices: Integers
    amounts: NDArray[np.float64]

    @classmethod
    def of_rows(cls, rows: Iterable[tuple[int, Counter, float]]) -> Self:
        places: dict[Counter, int] = {}
        times, indices, amounts = array("q"), array("q"), array("d")
        for time, counter, amount in rows:
            times.append(time)
            indices.append(places.setdefault(counter, len(places)))
            amounts.append(amount)
        return cls(list(places), np.array(times), np.array(indices), np.array(amounts))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        offset = data.index(b"\n") + 1
        rows, counters = orjson.loads(data[:offset])
        columns = []
        for stored_type in _STORED_TYPES:
            columns.append(np.frombuffer(data, stored_type, rows, offset))
            offset += columns[-1].nbytes
        steps, indices, amounts = columns
        counters = [Counter(*fields) for fields in counters]
        return cls(counters, np.cumsum(steps), indices.astype(np.int64), amounts)

    def to_bytes(self) -> bytes:
        """A line of JSON with the number of rows and the counters, and then the three columns.

        Times are stored as steps from the row before, which compress well.
        """
        used, indices = np.unique(self.indices, return_inverse=True)
        header = orjson.dumps([len(self.times), [[*self.counters[index]] for index in used]])
        columns = np.diff(self.times, prepend=0), indices, self.amounts
        stored = (c.astype(to).tobytes() for c, to in zip(columns, _STORED_TYPES, strict=True))
        return b"".join((header, b"\n", *stored))

    def rows(self) -> Iterable[tuple[int, Counter, float]]:
        counters = map(self.counters.__getitem__, self.indices.tolist())
        return zip(self.times.tolist(), counters, self.amounts.tolist(), strict=True)

    def select(self, rows: NDArray[np.bool_] | Integers) -> CountTable:
        return CountTable(self.counters, self.times[rows], self.indices[rows], self.amounts[rows])

    def during(self, start: float, end: float) -> CountTable:
        return self.select((start <= self.times) & (self.times < end))

    def joined(self, other: CountTable) -> CountTable:
        """The rows of both tables."""
        places = {counter: index for index, counter in enumerate(self.counters)}
        moved = np.array([places.setdefault(c, len(places)) for c in other.counters], np.int64)
        return CountTable(
            list(places),
            np.concatenate([self.times, other.times]),
            np.concatenate([self.indices, moved[other.indices]]),
            np.concatenate([self.amounts, other.amounts]),
        )

    def summed_at(self, times: Integers) -> CountTable:
        """Move each row to a new time, such as the start of its period, and add up like rows."""
        order = np.lexsort((times, self.indices))
        times, indices = times[order], self.indices[order]
        is_first = np.ones(len(order), bool)
        is_first[1:] = (times[1:] != times[:-1]) | (indices[1:] != indices[:-1])
        amounts = np.add.reduceat(self.amounts[order], np.flatnonzero(is_first))
        return CountTable(self.counters, times[is_first], indices[is_first], amounts)

    def summed_every(self, seconds: int) -> CountTable:
        """Sums over the periods that divide time from zero."""
        return self.summed_at(self.times // seconds * seconds)
