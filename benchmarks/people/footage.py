"""Clips with who is truly in them, and a simulated second camera."""

import csv
from pathlib import Path

import cv2
import numpy as np

from benchmarks.multi.sequences import Sequence

_GAINS, _GAMMA = (0.8, 0.95, 1.1), 0.8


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
