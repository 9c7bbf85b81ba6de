"""What counting remembers of each track. Times are on the session's clock."""

from dataclasses import dataclass, replace
from math import sqrt

from tracker_core.geometry import Point


@dataclass(slots=True)
class Visit:
    """A stay in a zone."""

    since: float
    label: str | None
    """The track's label when it entered, under which the whole visit is counted."""
    loitering: bool = False


@dataclass(slots=True)
class Passage:
    """Where a track stands in relation to a counting line."""

    side: int
    """1 inside and -1 outside, when it was last clear of the line; 0 if it has never been."""
    x: float
    y: float
    """Where it was last seen, in fractions of the frame."""
    through: bool = False
    """Whether it last changed sides between the line's ends."""


@dataclass(slots=True)
class Footprint:
    """One sighting: the bottom centre and the size of the part of a box that is in view."""

    x: float
    y: float
    width: float
    height: float
    time: float

    @property
    def point(self) -> Point:
        return self.x, self.y

    @property
    def top(self) -> float:
        return self.y - self.height

    @property
    def size(self) -> float:
        return sqrt(self.width * self.height)

    def scaled(self, across: float, down: float) -> Footprint:
        x, width = self.x * across, self.width * across
        return replace(self, x=x, y=self.y * down, width=width, height=self.height * down)


@dataclass(slots=True)
class Path:
    """The end of a track's path, in pixels."""

    last: Footprint
    corrections: int
    """The track's count of drawn boxes at its latest sighting."""
    entrance: Footprint | None = None
    """The first footprint, while it is open whether the track came in over the border."""
    jump: Footprint | None = None
    """A sighting far from where the track was expected, which later ones have yet to confirm."""
    jump_sightings: int = 0
    velocity_x: float = 0.0
    velocity_y: float = 0.0
    """The foot point's velocity in its last step."""
    drift_x: float = 0.0
    drift_y: float = 0.0
    """The running mean of the velocity of the box's centre."""
    gone: bool = False
    """Whether the track has gone out of the picture since its last footprint."""

    def rescale(self, across: float, down: float) -> None:
        self.last = self.last.scaled(across, down)
        self.entrance = self.entrance and self.entrance.scaled(across, down)
        self.jump = self.jump and self.jump.scaled(across, down)
        self.velocity_x, self.velocity_y = self.velocity_x * across, self.velocity_y * down
        self.drift_x, self.drift_y = self.drift_x * across, self.drift_y * down


@dataclass(slots=True)
class GroundFit:
    """A straight line through a track's recent places on the ground, by weighted least squares."""

    latest: float
    weight: float
    time: float
    x: float
    y: float
    """The weighted means of the sightings' times, and of their places in metres."""
    time_spread: float = 0.0
    x_trend: float = 0.0
    y_trend: float = 0.0
    """The weighted sums of squares of the times, and of their products with x and with y."""
    speed: float | None = None
