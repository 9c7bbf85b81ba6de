"""Sampling a frame along the axes of an object that has rotated in the picture's plane."""

from functools import cached_property
from math import ceil, cos, floor, hypot, sin
from typing import cast

import cv2
import numpy as np

from tracker_core.arrays import Pixels
from tracker_core.frame import Frame
from tracker_core.values import Box

_OVERSAMPLING = 1.5


class RotatedFrame(Frame):
    """A frame whose every patch is cut from a region that is turned about its own centre.

    `angle` is in radians, clockwise on the screen.
    """

    def __init__(self, upright: Frame, angle: float) -> None:
        self.image, self.width, self.height = upright.image, upright.width, upright.height
        self._upright, self.angle = upright, angle

    @cached_property
    def thumbnail(self) -> Pixels:
        """The upright frame's thumbnail."""
        return self._upright.thumbnail

    def patch(self, region: Box, width: int, height: int) -> Pixels:
        (x, y), c, s = region.centre, cos(self.angle), sin(self.angle)
        across, down = region.width / width, region.height / height
        wide = abs(c) * region.width + abs(s) * region.height
        high = abs(s) * region.width + abs(c) * region.height
        # A warp does not filter, so it reads from a patch that is already nearly small enough.
        step = max((across * down) ** 0.5 / _OVERSAMPLING, 1.0, hypot(wide, high) / 512)
        left, top = floor(x - wide / 2), floor(y - high / 2)
        columns, rows = ceil(wide / step) + 2, ceil(high / step) + 2
        around = self._upright.patch(Box(left, top, columns * step, rows * step), columns, rows)
        to_source = np.array(
            [
                _axis(c * across / step, -s * down / step, (x - left) / step, width, height),
                _axis(s * across / step, c * down / step, (y - top) / step, width, height),
            ]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size, border = (width, height), cv2.BORDER_REPLICATE
        return cast(Pixels, cv2.warpAffine(around, to_source, size, flags=flags, borderMode=border))


def _axis(
    across: float, down: float, centre: float, width: int, height: int
) -> tuple[float, float, float]:
    """A row of the affine map, with these slopes, that takes a patch's middle to `centre`."""
    return across, down, centre - 0.5 - across * (width - 1) / 2 - down * (height - 1) / 2


def rotated(frame: Frame, angle: float) -> Frame:
    """`frame` as an object at this `angle` sees it."""
    return RotatedFrame(frame, angle) if angle else frame


def angle_of(frame: Frame) -> float:
    return frame.angle if isinstance(frame, RotatedFrame) else 0.0


def turned(right: float, down: float, angle: float) -> tuple[float, float]:
    """A move along the axes of an object at this `angle`, along those of the picture."""
    if not angle:
        return right, down
    c, s = cos(angle), sin(angle)
    return c * right - s * down, s * right + c * down


def upright(box: Box, angle: float) -> Box:
    """The upright box around the ellipse in `box`, once that is turned by `angle`."""
    if not angle:
        return box
    c, s, width, height = cos(angle), sin(angle), box.width, box.height
    return Box.around(*box.centre, hypot(c * width, s * height), hypot(s * width, c * height))
