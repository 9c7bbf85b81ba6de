"""What goes into a tracker and what comes out. Field names are those of the HTTP API."""

from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from tracker_core.arrays import Doubles

Size = tuple[int, int]
"""A picture's width and height in pixels."""
Status = Literal["tracking", "occluded", "lost"]
EventType = Literal[
    "track_started",
    "track_lost",
    "track_recovered",
    "track_ended",
    "zone_entered",
    "zone_left",
    "loitering",
    "line_crossed",
    "person_identified",
    "camera_offline",
    "camera_online",
]


def shared_length(start: float, end: float, other_start: float, other_end: float) -> float:
    """The length common to two intervals. Every intersection of boxes is two of these."""
    return max(min(end, other_end) - max(start, other_start), 0.0)


@dataclass(frozen=True, slots=True)
class Box:
    """A rectangle in pixels of the frame as displayed, origin top left."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> Box:
        """The box whose centre is (x, y)."""
        return cls(x - width / 2, y - height / 2, width, height)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def overlap(self, other: Box) -> float:
        """Intersection over union."""
        shared = shared_length(self.x, self.x + self.width, other.x, other.x + other.width)
        shared *= shared_length(self.y, self.y + self.height, other.y, other.y + other.height)
        if shared == 0:
            return 0.0
        return shared / (self.width * self.height + other.width * other.height - shared)


@dataclass(frozen=True, slots=True)
class Object:
    """A box to follow. With the `id` of a track, it corrects that track."""

    box: Box
    label: str | None = None
    ref: str | None = None
    id: int | None = None


@dataclass(frozen=True, slots=True)
class Detection:
    """A detector's guess, which may start or correct a track. `score` is from 0 to 1."""

    box: Box
    score: float = 1.0
    label: str | None = None


@dataclass(frozen=True, slots=True)
class Velocity:
    """Pixels a second."""

    x: float
    y: float


@dataclass(frozen=True, slots=True)
class Position:
    """A place on the ground, in metres."""

    x: float
    y: float


class _Unplaced:
    """A value of a session without `ground`. It has no fields for these, and its JSON no keys."""

    __slots__ = ()

    @property
    def position(self) -> Position | None:
        """Where the bottom centre of the box lies on the ground."""
        return None

    @property
    def speed(self) -> float | None:
        """Metres a second over the ground."""
        return None


@dataclass(frozen=True, slots=True)
class Track(_Unplaced):
    """One identity in one frame."""

    id: int
    label: str | None
    status: Status
    confidence: float
    visibility: float
    box: Box
    velocity: Velocity
    ref: str | None = None
    detection_index: int | None = None


@dataclass(frozen=True, slots=True)
class Event(_Unplaced):
    """Something that happened to a track, or to the camera. Ids count from 1 in each session."""

    id: int
    type: EventType
    frame: int
    timestamp: float
    track_id: int | None
    label: str | None
    line: str | None = None
    direction: Literal["in", "out"] | None = None
    zone: str | None = None
    dwell: float | None = None
    box: Box | None = None
    """The track's box in this frame, or its last."""


@dataclass(frozen=True, slots=True)
class GroundTrack(Track):
    """A track of a session with `ground`. A value that is not known is None."""

    position: Position | None = None
    speed: float | None = None

    @classmethod
    def of(cls, track: Track, position: Position | None, speed: float | None) -> GroundTrack:
        return cls(*_TRACK_FIELDS(track), position=position, speed=speed)  # type: ignore[misc]


@dataclass(frozen=True, slots=True)
class GroundEvent(Event):
    """A crossing in a session with `ground`. A value that is not known is None."""

    position: Position | None = None
    speed: float | None = None

    @classmethod
    def of(cls, event: Event, position: Position | None, speed: float | None) -> GroundEvent:
        return cls(*_EVENT_FIELDS(event), position=position, speed=speed)  # type: ignore[misc]


@dataclass(frozen=True, slots=True)
class PersonEvent(Event):
    """`person_identified`. A later one for the same track corrects it."""

    person: int | None = None
    remembered: bool = False
    """Whether `remember` is set. If not, the person is known only while a track of theirs lasts."""


_TRACK_FIELDS, _EVENT_FIELDS = (attrgetter(*kind.__dataclass_fields__) for kind in (Track, Event))


@dataclass(frozen=True, slots=True)
class Caution:
    """A warning that results may be wrong or incomplete. `code` is stable; `detail` says why."""

    code: str
    detail: str


@dataclass(frozen=True, slots=True)
class FrameResult:
    """The tracks of one frame, and what happened in it."""

    frame: int
    timestamp: float
    width: int
    height: int
    tracks: tuple[Track, ...]
    events: tuple[Event, ...]

    def to_numpy(self) -> Doubles:
        """(n, 6) rows of left, top, right, bottom, id and confidence, for the tracks whose status
        is `tracking`."""
        import numpy as np  # The API's process needs these values, and no NumPy.

        rows = [
            (box.x, box.y, box.x + box.width, box.y + box.height, track.id, track.confidence)
            for track in self.tracks
            if track.status == "tracking" and (box := track.box)
        ]
        return np.array(rows, np.float64).reshape(-1, 6)

    def tracked(self, detections: Any) -> Any:
        """Those of this frame's supervision `Detections` that a track took, with `tracker_id`."""
        import numpy as np

        taken = [track for track in self.tracks if track.detection_index is not None]
        chosen = detections[np.array([track.detection_index for track in taken], int)]
        chosen.tracker_id = np.array([track.id for track in taken], int)
        return chosen


@dataclass(frozen=True, slots=True)
class TrackSummary:
    """One identity over its whole life. The best frame is the one that shows it most clearly."""

    id: int
    label: str | None
    ref: str | None
    status: Status | Literal["ended"]
    first_frame: int
    first_timestamp: float
    last_frame: int
    last_timestamp: float
    best_frame: int
    best_box: Box
    person: int | None = None
    """Who it is, if it is a person. Tracks of one person have the same number."""
