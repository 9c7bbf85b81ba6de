"""Small changes to a box, in terms in which the estimates of several methods add up."""

from math import exp, log
from typing import NamedTuple

from tracker_core.frame import Frame
from tracker_core.values import Box

_SMALLEST_SIDE = 4.0
_LARGEST_CHANGE = 0.3


class Change(NamedTuple):
    right: float
    down: float
    """In the box's sides."""
    growth: float
    stretch: float
    """In natural logarithms. A stretch widens the box by as much as it lowers it."""

    @classmethod
    def of(cls, right: float, down: float, wider: float, taller: float) -> "Change":
        return cls(right, down, (wider + taller) / 2, (wider - taller) / 2)

    def times(self, place: float, scale: float, aspect: float) -> "Change":
        right, down, growth, stretch = self
        return Change(place * right, place * down, scale * growth, aspect * stretch)


def changed(frame: Frame, box: Box, *changes: Change) -> Box:
    """`box` after the sum of `changes`, as far as one frame and this frame's size allow."""
    right, down, growth, stretch = (
        min(max(sum(parts), -_LARGEST_CHANGE), _LARGEST_CHANGE)
        for parts in zip(*changes, strict=True)
    )
    return Box.around(
        box.x + (0.5 + right) * box.width,
        box.y + (0.5 + down) * box.height,
        _resized(box.width, growth + stretch, frame.width),
        _resized(box.height, growth - stretch, frame.height),
    )


def need(match: float, sway: float) -> float:
    """The factor on another method's gains: 1 + `sway` if the template has no `match`, and 1 -
    `sway` if it has a full one."""
    return 1 + sway * (1 - 2 * max(match, 0.0))


def log_shape(frame: Frame, box: Box) -> tuple[float, float]:
    """The growth and the stretch that make the whole frame into `box`."""
    return Change.of(0, 0, log(box.width / frame.width), log(box.height / frame.height))[2:]


def shaped(frame: Frame, box: Box, size: float, aspect: float) -> Box:
    """The box with this `log_shape` and the centre of `box`."""
    width, height = frame.width * exp(size + aspect), frame.height * exp(size - aspect)
    return Box.around(*box.centre, width, height)


def _resized(side: float, change: float, frame_side: int) -> float:
    """A side that the change takes past a limit stops there; one that was past it may stay."""
    return min(max(side * exp(change), min(side, _SMALLEST_SIDE)), max(side, frame_side))
