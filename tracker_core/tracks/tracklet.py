"""`Tracklet`: the one owner of all that a session knows of a track."""

from dataclasses import dataclass, field
from typing import Any

from tracker_core.arrays import Pixels, Record
from tracker_core.clock import Moment
from tracker_core.geometry import clip
from tracker_core.tracks.counted import GroundFit, Passage, Path, Visit
from tracker_core.tracks.estimate import box_of, travel
from tracker_core.tracks.events import PendingEvent
from tracker_core.tracks.options import LIFE_CYCLE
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
    label_votes: dict[str, float] = field(default_factory=dict)
    """The recent scores of its detections, summed by label."""
    label_is_fixed: bool = False
    """Whether an operator gave its label, which votes then leave as it is."""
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
    template: Pixels | None = field(init=False, default=None)
    """What carries a detected track to its next detection."""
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
        return travel(self.estimate)

    @property
    def voted_label(self) -> str:
        """The label that its detections, of which there must be one, have mostly given it."""
        return max(self.label_votes, key=self.label_votes.__getitem__)

    def vote(self, label: str, score: float) -> bool:
        """Count a detection's label. Returns whether that has changed the `voted_label`."""
        votes = self.label_votes
        if len(votes) == 1 and label in votes and (self.label_is_fixed or self.label == label):
            votes[label] = min(votes[label] + score, LIFE_CYCLE.most_votes)
            return False
        before = self.voted_label if votes else None
        votes[label] = votes.get(label, 0.0) + score
        if (total := sum(votes.values())) > LIFE_CYCLE.most_votes and len(votes) > 1:
            kept = sorted(votes.items(), key=lambda pair: -pair[1])[: LIFE_CYCLE.most_labels]
            self.label_votes = {name: part * LIFE_CYCLE.most_votes / total for name, part in kept}
        if not self.label_is_fixed:
            self.label = self.voted_label
        return self.voted_label != before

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

    def keep_if_best_view(self, size: Size, clearness: float) -> None:
        """Remember the latest sighting if it shows the object more clearly than any before.

        `clearness` is from 0 to 1. A larger box is better, and one at the frame's edge worse.
        """
        box, sureness = self.box, self.confidence * self.visibility * clearness
        if sureness * (box.width * box.height) ** 0.25 > self.best_clarity:
            shown = clip(box, *size)
            clarity = sureness * (shown.width * shown.height) ** 0.25
            right, bottom = size[0] - shown.x - shown.width, size[1] - shown.y - shown.height
            if min(shown.x, shown.y, right, bottom) < 1:
                clarity *= LIFE_CYCLE.edge_clarity
            if clarity > self.best_clarity:
                self.best_clarity, self.best_box = clarity, shown
                self.best_frame = self.last_seen.frame
