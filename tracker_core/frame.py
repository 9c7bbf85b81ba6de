"""The context that all tracks of one frame share, so that nothing is computed twice."""

from functools import cached_property
from typing import cast

import cv2
import numpy as np

from tracker_core.arrays import Pixels
from tracker_core.values import Box

THUMBNAIL_PIXELS = 96 * 64
"""The area of `Frame.thumbnail`, whatever the shape of the frame."""

_SUPERSAMPLE_ABOVE = 1.5


class Frame:
    """One picture. `image` is (height, width, 3) BGR, C-contiguous."""

    def __init__(self, image: Pixels) -> None:
        self.image = image
        self.height: int = image.shape[0]
        self.width: int = image.shape[1]

    def patch(self, region: Box, width: int, height: int) -> Pixels:
        """`region` resampled to (height, width, 3), with the frame's edge repeated beyond it.

        The cost depends on the size of the result alone: a region that shrinks by much is read at
        twice that size and averaged, which removes most aliasing.
        """
        if region.width * region.height > _SUPERSAMPLE_ABOVE**2 * width * height:
            fine = self._warp(region, 2 * width, 2 * height)
            return cast(Pixels, cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA))
        return self._warp(region, width, height)

    @cached_property
    def thumbnail(self) -> Pixels:
        """The whole frame in grey, (height, width), with about `THUMBNAIL_PIXELS` pixels."""
        shrink = (THUMBNAIL_PIXELS / (self.width * self.height)) ** 0.5
        size = max(round(self.width * shrink), 1), max(round(self.height * shrink), 1)
        small = self.patch(Box(0, 0, self.width, self.height), *size)
        return cast(Pixels, cv2.cvtColor(small, cv2.COLOR_BGR2GRAY))

    def _warp(self, region: Box, width: int, height: int) -> Pixels:
        step_x, step_y = region.width / width, region.height / height
        # Boxes measure from pixel corners, OpenCV from pixel centres.
        source = np.array(
            [[step_x, 0, region.x + (step_x - 1) / 2], [0, step_y, region.y + (step_y - 1) / 2]]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = width, height
        return cast(
            Pixels,
            cv2.warpAffine(self.image, source, size, flags=flags, borderMode=cv2.BORDER_REPLICATE),
        )
