"""The heat map: for how long tracks have stood in each cell of a grid over the picture."""

from typing import Any

import numpy as np

from tracker_core.arrays import Doubles
from tracker_core.clock import Clock
from tracker_core.counting.options import OPTIONS
from tracker_core.values import FrameResult


class HeatMap:
    """Seconds by cell, summed over tracks. A track stands at the bottom centre of its box."""

    ROWS, COLUMNS = 48, 64
    """The grid divides the picture evenly, whatever its shape. Stored heat maps depend on it."""

    def __init__(self) -> None:
        self.seconds: Doubles = np.zeros((self.ROWS, self.COLUMNS))

    def add(self, result: FrameResult, seconds: float) -> None:
        """Add a frame that stands for this many seconds, as `Tracker.frame_seconds` says."""
        flat = self.seconds.reshape(-1)
        for cell in self.cells(result):
            flat[cell] += seconds

    def as_plain(self) -> dict[str, Any]:
        """The grid as JSON has it: `seconds` is a list of rows, from the top."""
        return {
            "rows": self.ROWS,
            "columns": self.COLUMNS,
            "seconds": self.seconds.round(3).tolist(),
        }

    @classmethod
    def cells(cls, result: FrameResult) -> list[int]:
        """The cell of each `tracking` track, numbered row by row."""
        across, down = cls.COLUMNS / result.width, cls.ROWS / result.height
        boxes = (track.box for track in result.tracks if track.status == "tracking")
        return [
            min(int((box.y + box.height) * down), cls.ROWS - 1) * cls.COLUMNS
            + min(int((box.x + box.width / 2) * across), cls.COLUMNS - 1)
            for box in boxes
        ]


def frame_seconds(clock: Clock) -> float:
    """The time that the latest frame stands for: since the one before, unless that was a pause."""
    usual = clock.usual_interval
    latest = clock.intervals[-1] if clock.intervals else usual
    return latest if latest <= max(OPTIONS.pause_seconds, 2 * usual) else usual
