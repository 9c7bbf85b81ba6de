"""Signs that a detections file does not belong to its clip, or to the session's lines and zones."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from tracker_core import Caution

if TYPE_CHECKING:
    from service.formats.detections import Detections
    from tracker_core import Settings

_MOST_OUTSIDE = 0.05
"""The share of boxes whose centre may lie outside the picture. Some detectors do not clip."""
_SMALLER_PICTURE = 0.7
"""Boxes that stay within this much of the width and the height suggest a smaller picture."""
_LEAST_SPREAD = 4
"""That is judged only where they spread over this many widths of a box."""
_NAMED_LABELS = 8


def check_detections(
    detections: Detections, size: tuple[int, int], settings: Settings
) -> Iterator[Caution]:
    """What was assumed in reading a file, and why it may give no tracks or wrong ones."""
    yield from detections.warnings
    if not detections:
        yield Caution("no_detections", "The detections file holds no detections.")
        return
    if cause := _size_mismatch(detections, size):
        yield Caution(
            "detections_size",
            f"{cause} If they were made at another size, scale them to the video's.",
        )
    known = set(detections.labels)
    idle = [
        shape.name
        for shape in (*settings.lines, *settings.zones)
        if shape.labels and known.isdisjoint(shape.labels)
    ]
    if idle:
        labels = ", ".join(repr(label) for label in detections.labels[:_NAMED_LABELS] if label)
        yield Caution(
            "labels_not_detected",
            f"No detection has a label that {', '.join(map(repr, idle))} counts. "
            + (f"The file's labels include {labels}." if labels else "The file has no labels."),
        )


def _size_mismatch(detections: Detections, size: tuple[int, int]) -> str | None:
    corners, sides = detections.boxes[:, :2], detections.boxes[:, 2:]
    centres, reach = corners + sides / 2, (corners + sides).max(axis=0)
    extent = f"{reach[0]:.0f}×{reach[1]:.0f}"
    picture = f"{size[0]}×{size[1]}"
    outside = ((centres < 0) | (centres > size)).any(axis=1).mean()
    if outside > _MOST_OUTSIDE:
        return f"{outside:.0%} of the detections lie outside the {picture} video, up to {extent}."
    spread = np.ptp(centres[:, 0]) >= _LEAST_SPREAD * np.median(sides[:, 0])
    if spread and (reach <= _SMALLER_PICTURE * np.array(size)).all():
        return f"All detections lie in the top left {extent} of the {picture} video."
    return None
