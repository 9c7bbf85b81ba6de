"""What goes into a tracker and what comes out. Field names are those of the HTTP API."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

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
    "camera_offline",
    "camera_online",
]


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
        across = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        down = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        if across <= 0 or down <= 0:
            return 0.0
        shared = across * down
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
class Track:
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
class Event:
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
