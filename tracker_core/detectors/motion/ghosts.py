"""Telling objects from ghosts: the places where the background holds an object that has left."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Doubles, Pixels
from tracker_core.numeric.jit import kernel

SHARPER = 1.2
"""A patch whose outline is this much sharper in the background than in the picture is a ghost."""
SHORTEST_OUTLINE = 12

_Labels = NDArray[np.int32]


def separate(image: Pixels, model: Pixels, gain: float, differs: Pixels) -> tuple[Pixels, Pixels]:
    """The masks of objects and of ghosts. `differs` is the darker pixels above the brighter ones.

    The two are judged apart, because a slow object touches its own ghost.
    """
    count, stacked = cv2.connectedComponents(differs, connectivity=4)
    labels = cast(_Labels, np.maximum(stacked[: len(image)], stacked[len(image) :]))
    length, now, before = _outlines(image, model, labels, count).T
    is_ghost = (gain * before > SHARPER * now) & (length >= SHORTEST_OUTLINE)
    changed = labels > 0
    ghosts = is_ghost.take(labels) if is_ghost.any() else np.zeros_like(changed)
    return (changed ^ ghosts).view(np.uint8), ghosts.view(np.uint8)


@kernel
def _outlines(image: Pixels, model: Pixels, labels: _Labels, count: int) -> Doubles:
    """The length of each patch's outline, and the contrast across it in the picture and model."""
    sums = np.zeros((count, 3))
    for y in range(2, image.shape[0] - 2):
        for x in range(2, image.shape[1] - 2):
            label = labels[y, x]
            if label == 0:
                continue
            for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                if labels[y + down, x + right] == 0:
                    sums[label, 0] += 1
                    a, b, d, e = y - down, x - right, y + 2 * down, x + 2 * right
                    for c in range(3):
                        sums[label, 1] += abs(float(image[a, b, c]) - image[d, e, c])
                        sums[label, 2] += abs(float(model[a, b, c]) - model[d, e, c])
    return sums
