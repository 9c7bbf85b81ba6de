"""Small changes to a box, in terms in which the estimates of several methods add up."""

from math import exp, log
from typing import NamedTuple

from tracker_core.features.rotation import angle_of, turned
from tracker_core.frame import Frame
from tracker_core.values import Box

_SMALLEST_SIDE = 4.0


class BoxChange(NamedTuple):
    right: float
    """The move to the right, in box widths."""
    down: float
    """The move downward, in box heights."""
    scale: float
    """The natural logarithm of the factor on both sides."""
    aspect: float
    """The natural logarithm of the factor that multiplies the width and divides the height."""

    @classmethod
    def of(cls, right: float, down: float, wider: float, taller: float) -> BoxChange:
        """The change with these logarithms of the factors on the width and on the height."""
        return cls(right, down, (wider + taller) / 2, (wider - taller) / 2)

    def times(self, position_gain: float, scale_gain: float, aspect_gain: float) -> BoxChange:
        right, down, scale, aspect = self
        return BoxChange(
            position_gain * right, position_gain * down, scale_gain * scale, aspect_gain * aspect
        )


def changed(frame: Frame, box: Box, limit: float, *changes: BoxChange) -> Box:
    """`box` after the sum of `changes`, each term of which is kept within ±`limit`."""
    right, down, scale, aspect = [
        -limit if total < -limit else limit if total > limit else total
        for total in map(sum, zip(*changes, strict=True))
    ]
    (x, y), move = box.centre, turned(right * box.width, down * box.height, angle_of(frame))
    return Box.around(
        x + move[0],
        y + move[1],
        _resized(box.width, scale + aspect, frame.width),
        _resized(box.height, scale - aspect, frame.height),
    )


def log_shape(frame: Frame, box: Box) -> tuple[float, float]:
    """The `scale` and the `aspect` of the change that makes the whole frame into `box`."""
    wider, taller = log(box.width / frame.width), log(box.height / frame.height)
    return (wider + taller) / 2, (wider - taller) / 2


def _resized(side: float, change: float, frame_side: int) -> float:
    """A side that the change takes past a limit stops there; one that was past it may stay."""
    return min(max(side * exp(change), min(side, _SMALLEST_SIDE)), max(side, frame_side))
