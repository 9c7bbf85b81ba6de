"""The context that all tracks of one frame share, so that nothing is computed twice."""

from functools import cached_property
from typing import cast

import cv2

from tracker_core.arrays import Pixels
from tracker_core.numeric.grey import GREY, mix_colours
from tracker_core.numeric.resample import resample
from tracker_core.values import Box

THUMBNAIL_PIXELS = 96 * 64
"""The area of `Frame.thumbnail`, whatever the shape of the frame."""


class Frame:
    """One picture. `image` is (height, width, 3) BGR, C-contiguous."""

    def __init__(self, image: Pixels) -> None:
        # Numba compiles again for each kind of array, so callers' arrays are all made one kind.
        self.image = image.view()
        self.image.flags.writeable = False
        self.height: int = image.shape[0]
        self.width: int = image.shape[1]

    def patch(self, region: Box, width: int, height: int) -> Pixels:
        """`region` resampled to (height, width, 3), with the frame's edge repeated beyond it.

        Each pixel is made of at most sixteen, so a large region costs little more than a small one.
        """
        across, down = float(region.width), float(region.height)
        return resample(self.image, float(region.x), float(region.y), across, down, width, height)

    @cached_property
    def thumbnail(self) -> Pixels:
        """The whole frame in grey, (height, width), with about `THUMBNAIL_PIXELS` pixels."""
        shrink = (THUMBNAIL_PIXELS / (self.width * self.height)) ** 0.5
        size = max(round(self.width * shrink), 1), max(round(self.height * shrink), 1)
        small = self.patch(Box(0, 0, self.width, self.height), *size)
        return mix_colours(small, GREY)

    @cached_property
    def levels(self) -> Pixels:
        """The grey levels at 96 points, spread evenly over the frame."""
        return cast(Pixels, cv2.resize(self.thumbnail, (12, 8)))
