"""A session's totals, kept so that a frame's cost does not grow with the number of labels."""

from collections.abc import Iterable, Iterator, Sequence

import orjson

from tracker_core.counting.counters import Counter, Occupancy, gains_of
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Event

_MOST_RECENT = 64


class Totals:
    """Amounts by counter, as a log-structured merge tree.

    Events change a small table of recent counters. When that is full it becomes a level: JSON that
    is stored as it is, and read only for a report or a merge. Each level is over twice as large as
    the next, so there are few, and a large one is rewritten seldom.
    """

    def __init__(self, stored: Sequence[bytes] = (b"[]",)) -> None:
        *self._levels, recent = stored
        self._recent = dict(_read(recent))
        self._recent_json: bytes | None = recent

    def add(self, event: Event) -> None:
        for counter, gain in gains_of(event):
            for each in counter.and_overall():
                self._recent[each] = self._recent.get(each, 0) + gain
            self._recent_json = None
        if len(self._recent) > _MOST_RECENT:
            level, self._recent = _write(self._recent.items()), {}
            while self._levels and len(self._levels[-1]) <= 2 * len(level):
                merged = dict(_read(self._levels.pop()))
                for counter, amount in _read(level):
                    merged[counter] = merged.get(counter, 0) + amount
                level = _write(merged.items())
            self._levels.append(level)

    def amounts(self) -> Iterator[tuple[Counter, float]]:
        """Every amount. A counter may come several times, and its total is their sum."""
        for level in self._levels:
            yield from _read(level)
        yield from self._recent.items()

    def stored(self) -> list[bytes]:
        """What `Totals` takes to carry on. Each piece keeps its bytes while it is unchanged."""
        self._recent_json = self._recent_json or _write(self._recent.items())
        return [*self._levels, self._recent_json]


def occupancy_of(tracks: Iterable[Tracklet]) -> Occupancy:
    """The tracks in each zone that has any, by the label under which they entered."""
    present: dict[tuple[str, str | None], int] = {}
    for track in tracks:
        for name, visit in track.visits.items():
            for label in dict.fromkeys((None, visit.label)):
                present[name, label] = present.get((name, label), 0) + 1
    return [(name, label, count) for (name, label), count in present.items()]


def _write(amounts: Iterable[tuple[Counter, float]]) -> bytes:
    return orjson.dumps([(*counter, amount) for counter, amount in amounts])


def _read(level: bytes) -> Iterator[tuple[Counter, float]]:
    return ((Counter(*counter), amount) for *counter, amount in orjson.loads(level))
