"""A track's motion: the position block of the Kalman filter in Han et al., eq. 6, in seconds."""

from dataclasses import dataclass
from math import exp, sqrt
from typing import Self

from tracker_core.values import Box

# Lengths are in units of the object's size, the square root of its box's area.
STARTING_SPEED = 2.0
"""The spread of a new object's velocity, a second."""
AGILITY = 0.5
"""The variance that velocity gains in a second."""
COASTING_SECONDS = 2.0
"""The time in which a missed track's velocity fades to 1/e, which bounds how far it coasts."""
SIZE_DRIFT = 0.02
"""The variance that the logarithm of the size gains in a second."""


@dataclass(slots=True)
class Motion:
    """Centre, velocity and size in pixels. Both axes share one covariance, in units of size."""

    x: float
    y: float
    width: float
    height: float
    velocity_x: float = 0.0
    velocity_y: float = 0.0
    position_variance: float = 0.0
    covariance: float = 0.0
    velocity_variance: float = STARTING_SPEED**2
    size_variance: float = 0.0

    @classmethod
    def at(cls, box: Box, noise: float) -> Self:
        """An object first measured at `box`, with variance `noise`."""
        return cls(*box.centre, box.width, box.height, position_variance=noise, size_variance=noise)

    @property
    def box(self) -> Box:
        return Box(self.x - self.width / 2, self.y - self.height / 2, self.width, self.height)

    @property
    def size(self) -> float:
        return sqrt(self.width * self.height)

    def predict(self, seconds: float, coasting: bool) -> None:
        """Move on at constant velocity; it fades while the track is `coasting` unseen."""
        fade, travel = 1.0, seconds
        if coasting:
            fade = exp(-seconds / COASTING_SECONDS)
            travel = COASTING_SECONDS * (1 - fade)
        self.x += self.velocity_x * travel
        self.y += self.velocity_y * travel
        self.velocity_x *= fade
        self.velocity_y *= fade
        gained = AGILITY * travel
        self.position_variance += travel * (
            2 * self.covariance + travel * (self.velocity_variance + gained / 3)
        )
        self.covariance = fade * (self.covariance + travel * (self.velocity_variance + gained / 2))
        self.velocity_variance = fade * fade * self.velocity_variance + gained
        self.size_variance += SIZE_DRIFT * travel

    def correct(self, box: Box, noise: float) -> None:
        """Take in a measurement whose variance is `noise`."""
        total = self.position_variance + noise
        gain, velocity_gain = self.position_variance / total, self.covariance / total
        error_x, error_y = box.x + box.width / 2 - self.x, box.y + box.height / 2 - self.y
        self.x += gain * error_x
        self.y += gain * error_y
        self.velocity_x += velocity_gain * error_x
        self.velocity_y += velocity_gain * error_y
        self.velocity_variance -= velocity_gain * self.covariance
        self.covariance *= 1 - gain
        self.position_variance *= 1 - gain
        size_gain = self.size_variance / (self.size_variance + noise)
        self.width += size_gain * (box.width - self.width)
        self.height += size_gain * (box.height - self.height)
        self.size_variance *= 1 - size_gain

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
