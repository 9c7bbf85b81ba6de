"""Clips with who is truly in them, and a simulated second camera."""

import csv
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.multi.sequences import Sequence
from tracker_core import Box

_GAINS, _GAMMA = (0.8, 0.95, 1.1), 0.8
_SKIPPED_FRAMES, _SKIPPED_PIXELS = 2, 11

COPIES = "as filmed", "mirrored", "reversed", "shifted"


class Copy(Sequence):
    """A clip with the same people but other detections, and so other views of them.

    A shifted copy starts a little later, and lacks a strip at the left and at the top.
    """

    def __init__(self, folder: Path, change: str) -> None:
        super().__init__(folder)
        self.change, self._filmed = change, Sequence(folder)
        if change == "shifted":
            self.length -= _SKIPPED_FRAMES
            self.size = self.size[0] - _SKIPPED_PIXELS, self.size[1] - _SKIPPED_PIXELS

    def images(self) -> Iterator[np.ndarray]:
        images, strip = self._filmed.images(), _SKIPPED_PIXELS
        match self.change:
            case "mirrored":
                return (cv2.flip(image, 1) for image in images)
            case "reversed":
                return reversed(list(images))
            case "shifted":
                return (one[strip:, strip:].copy() for one in islice(images, _SKIPPED_FRAMES, None))
        return images

    @cached_property
    def paths(self) -> dict[int, dict[int, Box]]:
        moved = {who: map(self._moved, path.items()) for who, path in self._filmed.paths.items()}
        return {
            who: dict(sorted(one for one in path if one[0] >= 0)) for who, path in moved.items()
        }

    def _moved(self, sighting: tuple[int, Box]) -> tuple[int, Box]:
        frame, box = sighting
        x, y = box.x, box.y
        match self.change:
            case "mirrored":
                x = self.size[0] - x - box.width
            case "reversed":
                frame = self.length - 1 - frame
            case "shifted":
                frame, x, y = frame - _SKIPPED_FRAMES, x - _SKIPPED_PIXELS, y - _SKIPPED_PIXELS
        return frame, Box(x, y, box.width, box.height)


def clips_in(shared: Path, label: str = "person") -> list[Sequence]:
    found = map(Sequence, sorted((shared / "data" / "multi").iterdir()))
    return [clip for clip in found if clip.label == label]


def true_people(clip: Sequence) -> dict[int, int]:
    """The person of each true id. Only PETS09-S2L1 says who comes back."""
    if not (path := clip.folder / "gt" / "people.tsv").exists():
        return {who: who for who in clip.paths}
    rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t")
    return {int(row["id"]): int(row["person"]) for row in rows}


def second_camera(image: np.ndarray) -> np.ndarray:
    """The picture mirrored, warmer and brighter."""
    levels = 255 * (np.arange(256)[:, None] / 255) ** _GAMMA * _GAINS
    return cv2.LUT(cv2.flip(image, 1), levels.clip(0, 255).astype(np.uint8)[None])
