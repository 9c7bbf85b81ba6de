"""A track's motion: the position block of the Kalman filter in Han et al., eq. 6.

Times are in seconds. Variances are in units of the object's size (the root of its box's area) or,
for height and aspect, of their logarithms, so that one set of constants suits any object.
"""

from dataclasses import dataclass
from math import exp, log, sqrt
from typing import Self

from tracker_core.sparse.kalman import narrow, spread
from tracker_core.values import Box

STARTING_SPEED = 1.5
"""The spread of a new object's velocity."""
WANDER = 0.006
"""The variance that a calm object's position gains in a second, whatever its velocity."""
AGILITY = 0.05
"""The same for its velocity."""
TURNING = 0.03
"""What the velocity's variance also gains, as a share of the squared speed."""
HEIGHT_DRIFT = 0.02
ASPECT_DRIFT = 0.04
COASTING_SECONDS = 2.0
"""The time in which a missed track's velocity fades to 1/e, which bounds how far it coasts."""
VIGOUR_RATE = 0.25
"""How fast `Motion.vigour` follows the surprise of measurements, of which 1 is usual."""
JUMP = 3.0
"""The surprise beyond which the prediction is doubted, and not the measurement."""

_MOST_SURPRISE = 10.0
_MOST_VIGOUR = 1000.0

Errors = tuple[float, float, float, float]
"""Differences in x, y, height and aspect."""


@dataclass(slots=True)
class Noise:
    """The variances of a measured box."""

    position: float
    height: float
    aspect: float


@dataclass(slots=True)
class Motion:
    """Centre, size and velocity in pixels. Both axes share one covariance."""

    x: float
    y: float
    width: float
    height: float
    position_variance: float
    height_variance: float
    aspect_variance: float
    velocity_x: float = 0.0
    velocity_y: float = 0.0
    covariance: float = 0.0
    velocity_variance: float = STARTING_SPEED**2
    vigour: float = 1.0
    """Multiplies `WANDER` and `AGILITY`: a walker's stays near 1, a bouncing ball's grows."""

    @classmethod
    def at(cls, box: Box, noise: Noise) -> Self:
        """An object first measured at `box`."""
        return cls(*box.centre, box.width, box.height, noise.position, noise.height, noise.aspect)

    @property
    def box(self) -> Box:
        return Box(self.x - self.width / 2, self.y - self.height / 2, self.width, self.height)

    def predict(self, seconds: float, coasting: bool) -> None:
        """Move on at constant velocity, which fades while the track is `coasting` unseen."""
        fade = 1.0
        if coasting:
            fade = exp(-seconds / COASTING_SECONDS)
            seconds = COASTING_SECONDS * (1 - fade)
        speed_squared = (self.velocity_x**2 + self.velocity_y**2) / (self.width * self.height)
        self.position_variance, self.covariance, self.velocity_variance = spread(
            self.position_variance,
            self.covariance,
            self.velocity_variance,
            seconds,
            WANDER * self.vigour,
            AGILITY * self.vigour + TURNING * speed_squared,
        )
        self.covariance *= fade
        self.velocity_variance *= fade
        self.x += self.velocity_x * seconds
        self.y += self.velocity_y * seconds
        self.velocity_x *= fade
        self.velocity_y *= fade
        self.height_variance += HEIGHT_DRIFT * seconds
        self.aspect_variance += ASPECT_DRIFT * seconds

    def errors(self, box: Box) -> Errors:
        """How `box` differs from the estimate."""
        size, taller = sqrt(self.width * self.height), log(box.height / self.height)
        return (
            (box.x + box.width / 2 - self.x) / size,
            (box.y + box.height / 2 - self.y) / size,
            taller,
            log(box.width / self.width) - taller,
        )

    def correct(self, errors: Errors, noise: Noise) -> None:
        """Take in a measured box, given by its `errors`."""
        right, down, taller, wider = errors
        total = self.position_variance + noise.position
        surprise = (right * right + down * down) / (2 * total)
        vigour = self.vigour * exp(VIGOUR_RATE * (min(surprise, _MOST_SURPRISE) - 1))
        self.vigour = min(max(vigour, 1.0), _MOST_VIGOUR)
        gain, velocity_gain, self.position_variance, self.covariance, self.velocity_variance = (
            narrow(
                self.position_variance + max(surprise / JUMP - 1, 0.0) * total,
                self.covariance,
                self.velocity_variance,
                noise.position,
            )
        )
        size = sqrt(self.width * self.height)
        self.x += gain * right * size
        self.y += gain * down * size
        self.velocity_x += velocity_gain * right * size
        self.velocity_y += velocity_gain * down * size

        height_gain = self.height_variance / (self.height_variance + noise.height)
        aspect_gain = self.aspect_variance / (self.aspect_variance + noise.aspect)
        self.height *= exp(height_gain * taller)
        self.width *= exp(height_gain * taller + aspect_gain * wider)
        self.height_variance *= 1 - height_gain
        self.aspect_variance *= 1 - aspect_gain

    def restart(self, box: Box, noise: Noise) -> None:
        """The object has turned up at `box`, which says nothing of its velocity."""
        self.place(box)
        self.velocity_x = self.velocity_y = self.covariance = 0.0
        self.position_variance, self.velocity_variance = noise.position, STARTING_SPEED**2

    def place(self, box: Box) -> None:
        """Put the object at `box`, and leave its velocity as it is."""
        self.x, self.y = box.centre
        self.width, self.height = box.width, box.height

    def rescale(self, across: float, down: float) -> None:
        """Carry on in a picture of another size."""
        self.x, self.width = self.x * across, self.width * across
        self.y, self.height = self.y * down, self.height * down
        self.velocity_x *= across
        self.velocity_y *= down
