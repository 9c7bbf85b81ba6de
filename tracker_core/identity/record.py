"""All that a session knows of one track, but for its arrays and its row of the table."""

from dataclasses import dataclass, field

from tracker_core.values import Box, Status


@dataclass(slots=True)
class Moment:
    """A frame, with its timestamp and the session's time."""

    frame: int
    timestamp: float
    time: float


@dataclass(slots=True)
class Visit:
    """A stay in a zone, from the session's time `since`."""

    since: float
    loitering: bool = False


@dataclass(slots=True)
class Passage:
    """Where a track stands to a line."""

    side: int
    """1 inside and -1 outside, when it was last clear of the line; 0 if it has never been."""
    x: float
    y: float
    """Where it was last seen, in fractions of the frame."""
    through: bool = False
    """Whether it last changed sides between the line's ends."""


@dataclass(slots=True, eq=False)
class Record:
    """A track. It has no `id`, and is not reported, until it is confirmed."""

    key: int
    """Names its arrays."""
    row: int
    """Its place among the records, and so in the table."""
    box: Box
    """As reported, but not clipped."""
    first: Moment
    last: Moment
    """When it was last seen."""
    best_frame: int
    best_box: Box
    best_clarity: float = 0.0
    drawn: bool = False
    """Whether a client asked for it. If not, a detection started it."""
    id: int | None = None
    label: str | None = None
    ref: str | None = None
    status: Status = "tracking"
    confidence: float = 1.0
    visibility: float = 1.0
    detection_index: int | None = None
    awaited: bool = False
    """Whether an operator has added it since the latest frame."""
    twinned: bool = False
    """Whether it was drawn over another drawn track, with which it may then share an object."""
    regained: float | None = None
    """If it has ever been found again after being lost, when it was last seen before that."""
    engine: str | None = None
    """The engine and options that made its model, if it has one."""
    model_age: int = 0
    """Frames of detections since then."""
    roamed: int = -1
    """The frame in which it was last looked for far and wide."""
    looked: float = 0.0
    """The session's time at which its look was last learnt."""
    visits: dict[str, Visit] = field(default_factory=dict)
    passages: dict[str, Passage] = field(default_factory=dict)
