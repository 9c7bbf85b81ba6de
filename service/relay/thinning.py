"""Chooses which of a camera's pictures are worth sending, by frame differencing."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from service.client import Track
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
    unrest_margin: float = 1.5
    """What a cell's step rises to where change shows no track, as a multiple of that change."""
    unrest_reach: int = 31
    """The side of the square of cells that share such change."""
    unrest_rise: float = 1.06
    """The largest factor by which a step rises in a frame, so that an arrival gets its track."""
    unrest_seconds: float = 60.0
    """The time in which a raised step falls by half."""
    least_speed: float = 0.15
    """The speed from which a track moves, in its own size a second."""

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
    the frame in which it ticks. Where the picture keeps changing and the tracker finds nothing, as
    in foliage, a larger change is needed. That does not hold while any track moves.
    """

    def __init__(self, options: ThinningOptions) -> None:
        self.options = options
        self._passed: Pixels | None = None
        self._passed_at = -math.inf
        self._steps: Pixels | None = None
        """How each cell of the last picture passed differed from the one before."""
        self._unrest: NDArray[np.float32] | float = 0.0
        self._any_moves = False

    def passes(self, picture: Picture) -> bool:
        options = self.options
        if not options.quiet_seconds or (grey := picture.grey(options.cells)) is None:
            return True
        cells, elapsed = _mean_cells(grey, options.cells), picture.timestamp - self._passed_at
        if self._passed is None or self._passed.shape != cells.shape:
            self._steps, self._unrest = None, 0.0
        else:
            steps = np.asarray(cv2.absdiff(cells, self._passed), np.uint8)
            if 0 <= elapsed < options.quiet_seconds and not self._is_change(steps):
                return False
            self._steps = steps
            self._unrest *= 0.5 ** (abs(elapsed) / options.unrest_seconds)
        self._passed, self._passed_at = cells, picture.timestamp
        return True

    def learn(self, tracks: Iterable[Track]) -> None:
        """Take the tracker's answer to the last picture passed."""
        options = self.options
        self._any_moves = any(
            math.hypot(track.velocity.x, track.velocity.y)
            > options.least_speed * math.sqrt(track.box.width * track.box.height)
            for track in tracks
            if track.status != "lost"
        )
        if self._steps is not None and not self._any_moves:
            reach = np.ones((options.unrest_reach,) * 2, np.uint8)
            wanted = cv2.dilate(self._steps, reach).astype(np.float32) * options.unrest_margin
            most = np.maximum(self._unrest, options.least_step) * options.unrest_rise
            self._unrest = np.clip(wanted, self._unrest, most, dtype=np.float32)

    def _is_change(self, steps: Pixels) -> bool:
        least = np.maximum(self.options.least_step, 0 if self._any_moves else self._unrest)
        return int(np.count_nonzero(steps > least)) >= self.options.least_cells


def _mean_cells(grey: Pixels, least: int) -> Pixels:
    """Halving again and again is four times as fast as one resize."""
    while max(grey.shape) >= 2 * least and min(grey.shape[:2]) > 1:
        height, width = grey.shape[0] // 2, grey.shape[1] // 2
        even = grey[: 2 * height, : 2 * width]
        grey = np.asarray(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
    return grey
