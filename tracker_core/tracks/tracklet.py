"""`Tracklet`: the one owner of all that a session knows of a track."""

from dataclasses import dataclass, field
from math import hypot, sqrt
from typing import Any

from tracker_core.arrays import Record
from tracker_core.clock import Moment
from tracker_core.geometry import clip
from tracker_core.tracks.counted import GroundFit, Passage, Path, Visit
from tracker_core.tracks.estimate import box_of
from tracker_core.tracks.events import PendingEvent
from tracker_core.values import Box, EventType, Size, Status, Track


@dataclass(slots=True)
class EngineModel:
    """What an engine knows of a track's appearance."""

    engine: str
    """The name and options of the engine that made it, as JSON."""
    value: Any


@dataclass(slots=True, eq=False)
class Tracklet:
    """A track, tentative until it has an `id`. `TrackSet` takes it through its life cycle."""

    key: int
    """Names the track inside its session, from before it has an id."""
    box: Box
    """The box to report, not yet clipped to the frame."""
    first_seen: Moment
    last_seen: Moment
    best_frame: int
    best_box: Box
    best_clarity: float = 0.0
    id: int | None = None
    label: str | None = None
    ref: str | None = None
    status: Status = "tracking"
    confidence: float = 1.0
    visibility: float = 1.0
    detection_index: int | None = None
    corrections: int = 0
    """How often an operator has drawn its box."""
    just_added: bool = False
    """Whether an operator has added it since the latest frame."""
    may_overlap: bool = False
    """Whether it was drawn over another drawn track, with which it may then share an object."""
    lost_at: float | None = None
    """If it has ever been recovered, the time at which it was last seen before being lost."""
    model_age: int = 0
    """The frames of detections since its engine model was made."""
    global_search_frame: int = -1
    """The frame in which it was last searched for across the whole picture."""
    gallery_time: float = 0.0
    """The time at which its appearance gallery last learnt."""
    visits: dict[str, Visit] = field(default_factory=dict)
    passages: dict[str, Passage] = field(default_factory=dict)
    path: Path | None = None
    ground_fit: GroundFit | None = None

    estimate: Record = field(init=False)
    """Its Kalman filter and detection statistics. They lie in `TrackSet.estimates`."""
    model: EngineModel | None = field(init=False, default=None)
    last_report: Track | None = field(init=False, default=None)
    """A cache of how it is reported while it is lost."""

    @property
    def drawn(self) -> bool:
        """Whether a client asked for this track. If not, a detection started it."""
        return bool(self.estimate["drawn"])

    @property
    def seen_now(self) -> bool:
        """Whether the track has been found in the latest frame."""
        return not self.estimate["frames_unseen"]

    @property
    def estimated_box(self) -> Box:
        return box_of(self.estimate)

    @property
    def last_seen_box(self) -> Box:
        """Where the track was last seen, moved by the camera's motion since."""
        _, _, width, height, _, _, x, y, *_ = self.estimate.item()
        return Box.around(x, y, width, height)

    @property
    def travel(self) -> float:
        """How far the track is from where it started, in units of its size."""
        x, y, width, height, _, _, _, _, first_x, first_y, *_ = self.estimate.item()
        return hypot(x - first_x, y - first_y) / sqrt(width * height)

    def event(self, kind: EventType, **where: Any) -> PendingEvent:
        """An event of this track, which must be confirmed."""
        assert self.id is not None
        return PendingEvent(kind, self.id, self.label, self.box, **where)

    def visit_event(self, kind: EventType, zone: str, dwell: float) -> PendingEvent:
        """A later event of a visit. It has the label of the first, so that totals add up."""
        event = self.event(kind, zone=zone, dwell=dwell)
        event.label = self.visits[zone].label
        return event

    def leave_zone(self, zone: str) -> PendingEvent:
        """End a visit. Its dwell runs to when the track was last seen."""
        event = self.visit_event("zone_left", zone, self.last_seen.time - self.visits[zone].since)
        del self.visits[zone]
        return event

    def keep_if_best_view(self, size: Size) -> None:
        """Remember the latest sighting if it shows the object more clearly than any before."""
        box, sureness = self.box, self.confidence * self.visibility
        if sureness * (box.width * box.height) ** 0.25 > self.best_clarity:
            shown = clip(box, *size)
            clarity = sureness * (shown.width * shown.height) ** 0.25
            if clarity > self.best_clarity:
                self.best_clarity, self.best_box = clarity, shown
                self.best_frame = self.last_seen.frame
