"""What the steps of one update share."""

from dataclasses import dataclass

from tracker_core.frame import Frame
from tracker_core.identity.record import Moment
from tracker_core.state import State


@dataclass(slots=True)
class Step:
    """One frame of a session."""

    state: State
    frame: Frame | None
    size: tuple[int, int]
    moment: Moment
    interval: float
    """Seconds since the previous frame."""
    stride: int = 0
    """Frames since the detector's previous run, if it ran on this one."""

    @property
    def area(self) -> float:
        return float(self.size[0] * self.size[1])
