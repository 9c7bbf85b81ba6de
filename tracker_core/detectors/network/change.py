"""Frame differencing: where the picture changes in a way that no track explains."""

from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple, cast

import cv2
import numpy as np

from tracker_core.arrays import Floats, Pixels, Records
from tracker_core.detectors.network.options import CHANGE
from tracker_core.frame import Frame
from tracker_core.numeric.jit import kernel
from tracker_core.stored import stored_as
from tracker_core.values import Box, Size

_LINK = np.ones((3, 3), np.uint8)


class Change(NamedTuple):
    unexplained: float
    """The share of the cells whose change no track explains."""
    novel: bool
    """Whether any of those is a cell that does not keep changing, as a clock or foliage does."""
    areas: list[Box]
    """The unexplained areas that are due for a look, largest first, in the frame's pixels."""


@dataclass(slots=True, eq=False)
class ChangeMap:
    """Each cell backs off while looks at its change find nothing, so foliage costs little."""

    reference: Pixels = stored_as("reference")
    """The frame of the latest comparison, small and grey."""
    wait: Floats = stored_as("wait")
    """For each cell, the seconds that its next look will be followed by."""
    remaining: Floats = stored_as("remaining")
    """For each cell, the seconds until its change is worth a look again."""

    @classmethod
    def start(cls, frame: Frame) -> ChangeMap:
        reference = _shrunk(frame)
        cells = reference.shape[0] // CHANGE.cell, reference.shape[1] // CHANGE.cell
        wait = np.full(cells, CHANGE.first_wait, np.float32)
        return cls(reference, wait, np.zeros(cells, np.float32))

    def fits(self, size: Size) -> bool:
        """Whether frames of this size can be compared with the reference."""
        return self.reference.shape[::-1] == _small_size(size)

    def compare(self, frame: Frame, tracks: Records, elapsed: float) -> Change:
        """What has changed in the `elapsed` seconds since the previous comparison."""
        current = _shrunk(frame)
        changed = _changed_cells(self.reference, current)
        self.reference = current
        across, down = frame.width / changed.shape[1], frame.height / changed.shape[0]
        _explain(changed, self.wait, self.remaining, tracks, across, down, elapsed)
        unexplained = cv2.countNonZero(changed) / changed.size
        due = changed & (self.remaining <= 0)
        if not due.any():
            return Change(unexplained, False, [])
        count, labels = cv2.connectedComponents(cv2.dilate(changed, _LINK))
        sizes = np.bincount(labels[due > 0].astype(np.int64), minlength=count)
        areas = []
        for label in np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), 32)]:
            x, y, width, height = cv2.boundingRect(changed & (labels == label))
            areas.append(Box(x * across, y * down, width * across, height * down))
        return Change(unexplained, bool((self.wait[due > 0] < CHANGE.novel_wait).any()), areas)

    def looked_at(self, area: Box, size: Size) -> None:
        """Back off from an area of a frame of this size."""
        across, down = self.wait.shape[1] / size[0], self.wait.shape[0] / size[1]
        rows = slice(round(area.y * down), round((area.y + area.height) * down))
        columns = slice(round(area.x * across), round((area.x + area.width) * across))
        wait = self.wait[rows, columns]
        self.remaining[rows, columns] = wait
        np.minimum(2 * wait, CHANGE.longest_wait, out=wait)


def _small_size(size: Size) -> Size:
    cells = min(sqrt(CHANGE.pixels / (size[0] * size[1])), 1.0) / CHANGE.cell
    columns, rows = (max(round(side * cells), 1) for side in size)
    return columns * CHANGE.cell, rows * CHANGE.cell


def _shrunk(frame: Frame) -> Pixels:
    whole = Box(0, 0, frame.width, frame.height)
    small = frame.patch(whole, *_small_size((frame.width, frame.height)))
    return cast(Pixels, cv2.cvtColor(small, cv2.COLOR_BGR2GRAY))


@kernel
def _changed_cells(before: Pixels, after: Pixels) -> Pixels:
    """1 for each cell in which enough pixels differ, beyond a change of the mean brightness."""
    offset = (int(after.sum()) - int(before.sum())) // after.size
    cell = CHANGE.cell
    counts = np.zeros((after.shape[0] // cell, after.shape[1] // cell), np.uint8)
    for y in range(after.shape[0]):
        for x in range(after.shape[1]):
            difference = np.int64(after[y, x]) - np.int64(before[y, x]) - offset
            counts[y // cell, x // cell] += abs(difference) > CHANGE.threshold
    for y in range(counts.shape[0]):
        for x in range(counts.shape[1]):
            counts[y, x] = counts[y, x] >= CHANGE.least_pixels
    return counts


@kernel
def _explain(
    changed: Pixels,
    wait: Floats,
    remaining: Floats,
    tracks: Records,
    across: float,
    down: float,
    elapsed: float,
) -> None:
    """Clear the cells that tracks in view have crossed, and let time pass for the others."""
    kept = np.exp(-CHANGE.forgiveness * elapsed)
    for y in range(changed.shape[0]):
        for x in range(changed.shape[1]):
            remaining[y, x] = max(remaining[y, x] - elapsed, 0.0)
            if not changed[y, x]:
                wait[y, x] = max(wait[y, x] * kept, CHANGE.first_wait)
    for track in tracks:
        # A track that stands still explains nothing: what moves there is in front of it.
        if track["confirmed"] == 0 or track["frames_unseen"] > 1 or track["seconds_still"] > 0:
            continue
        margin = CHANGE.margin * np.sqrt(track["width"] * track["height"])
        right, lower = track["velocity_x"] * elapsed, track["velocity_y"] * elapsed
        wide, high = (track["width"] + abs(right)) / 2, (track["height"] + abs(lower)) / 2
        x, y = track["x"] - right / 2, track["y"] - lower / 2
        left, top = (
            max(int((x - wide - margin) / across), 0),
            max(int((y - high - margin) / down), 0),
        )
        for row in range(top, min(int((y + high + margin) / down) + 1, changed.shape[0])):
            for column in range(left, min(int((x + wide + margin) / across) + 1, changed.shape[1])):
                changed[row, column], wait[row, column] = 0, CHANGE.first_wait
