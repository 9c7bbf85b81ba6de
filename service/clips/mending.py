"""Turning a user's edits of a result into the inputs of its rerun."""

from dataclasses import astuple, dataclass, field
from typing import Any

import numpy as np

from service.clips.earlier import SAME_OBJECT, Rows
from tracker_core import Box

Fields = dict[str, Any]


@dataclass
class Mending:
    """An edit is made just before its frame, so one at a track's first frame changes its start."""

    rows: Rows
    objects: list[Fields] = field(default_factory=list)
    """As a job stores them, in the video's pixels."""
    edits: list[Fields] = field(default_factory=list)
    """The fields of each `TrackEdit`, with its `frame`."""

    def correct(self, given: Fields) -> None:
        """Put the track with an object's `id` at its `box`."""
        track_id, frame = given["id"], given["frame"]
        if (start := self._start_at(track_id, frame)) is None:
            self._edit(track_id, frame, box=given["box"], label=given["label"])
            return
        replaced = self._take_object(start)
        kept = {name: given[name] or replaced.get(name) for name in ("label", "ref")}
        self.objects.append(given | kept | {"id": None})
        start["box"] = astuple(Box(**given["box"]))

    def relabel(self, track_id: int, frame: int, label: str) -> None:
        start = self._start_at(track_id, frame)
        if start is not None and (given := self._object_of(start)):
            self.objects[self.objects.index(given)] = given | {"label": label}
        else:
            self._edit(track_id, frame if start is None else frame + 1, label=label)

    def end(self, track_id: int, frame: int) -> None:
        """End a track, and let no detection start another on what it went on to follow."""
        self.edits = [one for one in self.edits if one["id"] != track_id or one["frame"] < frame]
        if (start := self._start_at(track_id, frame)) is None:
            self._edit(track_id, frame, end=True)
        else:
            self._take_object(start)
        self.rows["ended"][(self.rows["id"] == track_id) & (self.rows["frame"] >= frame)] = True

    def _edit(self, track_id: int, frame: int, **change: Any) -> None:
        unchanged = {"box": None, "label": None, "end": False}
        self.edits.append({"id": track_id, "frame": frame} | unchanged | change)

    def _start_at(self, track_id: int, frame: int) -> np.void | None:
        """The track's first row, if that is of `frame`."""
        rows = (self.rows[index] for index in np.flatnonzero(self.rows["id"] == track_id)[:1])
        return next((row for row in rows if row["frame"] == frame), None)

    def _object_of(self, start: np.void) -> Fields | None:
        """The drawn object with which a track started, if any."""

        def overlap(given: Fields) -> float:
            return Box(**given["box"]).overlap(Box(*start["box"].tolist()))

        drawn = [given for given in self.objects if given["frame"] == start["frame"]]
        return max((one for one in drawn if overlap(one) >= SAME_OBJECT), key=overlap, default=None)

    def _take_object(self, start: np.void) -> Fields:
        if given := self._object_of(start):
            self.objects.remove(given)
        return given or {}
