"""The tuned constants of the motion detector."""

from typing import NamedTuple


class MotionDetectorOptions(NamedTuple):
    score: float = 0.8
    """The score of every blob."""
    absorb_after: float = 3.0
    """Seconds after which a blob that has not moved becomes background."""
    arrived_travel: float = 1.0
    """An object that has come this far, in units of its size, is kept however long it stops."""
    least_age: float = 0.25
    """Seconds for which a blob must last to be an object."""
    least_travel: float = 0.05
    """How far a blob must move to be an object, in units of its size."""
    least_frame_travel: float = 0.01
    """How much farther it must move, in units of the frame's size."""


OPTIONS = MotionDetectorOptions()
