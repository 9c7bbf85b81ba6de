"""How a stored picture is rotated and mirrored for display."""

from collections.abc import Sequence
from typing import NamedTuple, Self, cast

import cv2

from service.media.pictures import Pixels


class Orientation(NamedTuple):
    """A rotation or mirroring, as a transposition (`sideways`) followed by two flips."""

    sideways: bool = False
    left_right: bool = False
    top_bottom: bool = False

    @classmethod
    def from_exif(cls, tag: object) -> Self:
        return cls(tag in (5, 6, 7, 8), tag in (2, 3, 6, 7), tag in (3, 4, 7, 8))

    @classmethod
    def from_matrix(cls, matrix: Sequence[int]) -> Self:
        """From a video's 3×3 display matrix, row by row, to the nearest quarter turn."""
        if abs(matrix[1]) > abs(matrix[0]):
            return cls(True, matrix[3] < 0, matrix[1] < 0)
        return cls(False, matrix[0] < 0, matrix[4] < 0)

    def size(self, width: int, height: int) -> tuple[int, int]:
        return (height, width) if self.sideways else (width, height)

    def apply(self, image: Pixels) -> Pixels:
        upright = cv2.transpose(image) if self.sideways else image
        if self.left_right or self.top_bottom:
            both = self.left_right and self.top_bottom
            upright = cv2.flip(upright, -1 if both else int(self.left_right))
        return cast(Pixels, upright)
