"""Where the earlier run's tracks were, so that a rerun's keep their ids and ended ones stay so."""

from collections.abc import Iterable
from operator import itemgetter

import numpy as np
import orjson
from numpy.typing import NDArray

from tracker_core import Box, Numbering

ROW = np.dtype([("frame", "<i4"), ("id", "<i4"), ("box", "<f4", 4), ("ended", "?")])
"""Where a track was in one frame, and whether an edit has ended it by then. A stored format."""

Rows = NDArray[np.void]

_sides = itemgetter("x", "y", "width", "height")

SAME_OBJECT = 0.4
"""The least overlap of two runs' boxes of one object."""
_LOOK_AHEAD_FRAMES = 15
"""A track may be confirmed this much sooner than in the earlier run, and still keep its id."""


def rows_of(results: Iterable[bytes], ended: Rows) -> Rows:
    """The rows of a run's encoded results, in order of frame with those that it found `ended`."""
    rows = (
        (result["frame"], track["id"], _sides(track["box"]), False)
        for result in map(orjson.loads, results)
        for track in result["tracks"]
        if track["status"] != "lost"
    )
    joined = np.concatenate([np.fromiter(rows, ROW), ended])
    return joined[np.argsort(joined["frame"], kind="stable")]


class EarlierRun(Numbering):
    """A track takes the id that its object had. Any other gets one that no earlier track had."""

    def __init__(self, rows: Rows, taken: Iterable[int] = ()) -> None:
        self.frame = 0
        """The frame that is being tracked."""
        self.taken = set(taken)
        """The earlier ids that this run has given out."""
        self._rows, self._frames = rows, rows["frame"].copy()
        self._highest = int(rows["id"].max(initial=0))

    def admits(self, box: Box) -> bool:
        return not next((row["ended"] for row in self._rows_at(box)), False)

    def id_at(self, box: Box, highest: int) -> int:
        for row in self._rows_at(box):
            if not row["ended"] and (track_id := int(row["id"])) not in self.taken:
                self.taken.add(track_id)
                return track_id
        return max(highest, self._highest) + 1

    def _rows_at(self, box: Box) -> list[np.void]:
        """The rows that lie at `box`: this frame's first, and in each frame the nearest first."""
        first, last = np.searchsorted(self._frames, [self.frame, self.frame + _LOOK_AHEAD_FRAMES])
        near = ((box.overlap(Box(*row["box"].tolist())), row) for row in self._rows[first:last])
        found = [(overlap, row) for overlap, row in near if overlap >= SAME_OBJECT]
        return [row for _, row in sorted(found, key=lambda one: (one[1]["frame"], -one[0]))]
