"""Chooses which of a camera's pictures are worth sending, by frame differencing."""

import math
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from service.relay.options import CameraOptions
from service.relay.pictures import Picture, Pixels


@dataclass(frozen=True)
class ThinningOptions:
    """The defaults suit a session whose detector starts its tracks."""

    max_fps: float | None = 8.0
    """The most frames a second that are looked at."""
    max_width: int | None = 960
    """The longer side of what is sent, in pixels."""
    quiet_seconds: float = 1.0
    """The time between frames while nothing changes."""
    cells: int = 160
    """The least number of cells along the picture's longer side, whose mean lumas are compared."""
    least_step: int = 10
    """The grey levels by which a cell must differ. Averaging has taken out the sensor's noise."""
    least_cells: int = 2
    """How many cells must differ."""

    @classmethod
    def for_camera(cls, camera: CameraOptions, has_detector: bool) -> Self:
        """An engine that follows a drawn box needs every frame, in the pixels of that box."""
        usual = cls() if has_detector and not camera.every_frame else cls(None, None, 0.0)
        return replace(
            usual,
            max_fps=camera.max_fps or usual.max_fps,
            max_width=camera.max_width or usual.max_width,
        )


class ChangeGate:
    """Passes a picture that differs from the last one passed, and one each `quiet_seconds`.

    Slow change therefore adds up until it counts, and a clock printed in the picture costs only
    the frame in which it ticks.
    """

    def __init__(self, options: ThinningOptions) -> None:
        self._options = options
        self._passed: Pixels | None = None
        self._passed_at = -math.inf

    def passes(self, picture: Picture) -> bool:
        options = self._options
        if not options.quiet_seconds or (grey := picture.grey(options.cells)) is None:
            return True
        cells = _mean_cells(grey, options.cells)
        is_recent = 0 <= picture.timestamp - self._passed_at < options.quiet_seconds
        if is_recent and not self._differs(cells):
            return False
        self._passed, self._passed_at = cells, picture.timestamp
        return True

    def _differs(self, cells: Pixels) -> bool:
        if self._passed is None or self._passed.shape != cells.shape:
            return True
        steps = cv2.absdiff(cells, self._passed)
        return int(np.count_nonzero(steps > self._options.least_step)) >= self._options.least_cells


def _mean_cells(grey: Pixels, least: int) -> Pixels:
    """Halving again and again is four times as fast as one resize."""
    while max(grey.shape) >= 2 * least and min(grey.shape[:2]) > 1:
        height, width = grey.shape[0] // 2, grey.shape[1] // 2
        even = grey[: 2 * height, : 2 * width]
        grey = np.asarray(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
    return grey
