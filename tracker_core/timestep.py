"""What every step of one update is told about the frame."""

from typing import NamedTuple

from tracker_core.clock import Moment
from tracker_core.frame import Frame
from tracker_core.values import Size


class Timestep(NamedTuple):
    """One frame of a session."""

    frame: Frame | None
    """The pixels, unless the caller sent boxes alone."""
    size: Size
    moment: Moment
    interval: float
    """Seconds since the previous frame, but only one usual step across a long pause."""
    usual_interval: float
    """The median of the latest intervals."""
    pace: float
    """The seconds of motion in a second of the session's clock."""

    @property
    def area(self) -> float:
        return float(self.size[0] * self.size[1])
