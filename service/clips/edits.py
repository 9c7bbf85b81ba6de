"""Corrections to the tracks of an earlier run of a clip."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tracker_core import Box, Object

if TYPE_CHECKING:
    from tracker_core import Tracker

_LEAST_OVERLAP = 0.5


@dataclass(frozen=True)
class TrackEdit:
    """A change to one track, made just before a frame is tracked.

    The track is known by where it was, because one added object shifts the ids of all later tracks.
    """

    track: str
    """The same for all edits of one track, of which only the first goes by place."""
    was: Box
    """The track's box in the previous frame of the earlier run."""
    box: Box | None = None
    label: str | None = None
    end: bool = False

    @classmethod
    def from_stored(cls, fields: Mapping[str, Any]) -> TrackEdit:
        box = fields["box"] and Box(**fields["box"])
        return cls(fields["track"], Box(**fields["was"]), box, fields["label"], fields["end"])

    def apply(self, tracker: Tracker, found: dict[str, int]) -> list[Object] | None:
        """Gives the corrections to pass with the frame, or None if the track is not there.

        `found` keeps the ids that edited tracks have in this run.
        """
        tracks = tracker.tracks
        if self.track not in found:
            near = max(tracks, key=lambda one: self.was.overlap(one.box), default=None)
            if near and (near.box == self.was or self.was.overlap(near.box) >= _LEAST_OVERLAP):
                found[self.track] = near.id
        track = next((one for one in tracks if one.id == found.get(self.track)), None)
        if track is None:
            return None
        if self.label is not None:
            tracker.relabel(track.id, self.label)
        if self.end:
            tracker.end_track(track.id)
        return [Object(self.box, id=track.id)] if self.box else []
