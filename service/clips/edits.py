"""Corrections to the tracks of an earlier run of a clip."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tracker_core import Box, Object

if TYPE_CHECKING:
    from tracker_core import Tracker


@dataclass(frozen=True)
class TrackEdit:
    """A change to one track, made just before a frame is tracked."""

    id: int
    box: Box | None = None
    label: str | None = None
    end: bool = False

    @classmethod
    def from_stored(cls, fields: Mapping[str, Any]) -> TrackEdit:
        box = fields["box"] and Box(**fields["box"])
        return cls(fields["id"], box, fields["label"], fields["end"])

    def apply(self, tracker: Tracker) -> list[Object] | None:
        """Gives the corrections to pass with the frame, or None if the track is not there."""
        if all(track.id != self.id for track in tracker.tracks):
            return [] if self.end else None
        if self.label is not None:
            tracker.relabel(self.id, self.label)
        if self.end:
            tracker.end_track(self.id)
        return [Object(self.box, id=self.id)] if self.box else []
