"""The pixels that differ from the background, and those of them that are ghosts.

A ghost is a place where the background holds an object that has left.
"""

from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Pixels
from tracker_core.detectors.motion.light import Light
from tracker_core.detectors.motion.options import FOREGROUND, ForegroundOptions
from tracker_core.features.light_fit import BURNT_OUT
from tracker_core.numeric.jit import kernel

_Labels = NDArray[np.int32]
_CHROMA_STEP = 8


class Foreground(NamedTuple):
    """One frame against the background. Masks are (height, width), of 0 and 1."""

    image: Pixels
    expected: Pixels
    """The background in the frame's light."""
    contrast: Pixels
    """The largest difference between the two in any colour."""
    mask: Pixels
    """The foreground, less specks, and with small gaps closed."""
    changed: Pixels
    """Every pixel that differs."""
    steady: Pixels
    """The changed pixels that have kept their new colour for a while, as a ghost's do."""


def segment(image: Pixels, model: Pixels, light: Light, steady: Pixels) -> Foreground:
    """Compare `image` with the background `model`, which is (height, width, 4)."""
    contrast = _largest_difference(image, light.expected)
    differs = _compare(
        image, model, light.evenly_lit, light.expected, contrast, light.noise, FOREGROUND
    )
    mask = cv2.medianBlur(differs, 3)
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((FOREGROUND.gap, 1), np.uint8))
    return Foreground(
        image, light.expected, contrast, cast(Pixels, closed), differs, differs & steady
    )


@kernel
def _largest_difference(image: Pixels, expected: Pixels) -> Pixels:
    result = np.empty(image.shape[:2], np.uint8)
    seen, known, out = image.ravel(), expected.ravel(), result.ravel()
    steps = np.empty_like(seen)
    for at in range(len(seen)):
        steps[at] = max(seen[at], known[at]) - min(seen[at], known[at])
    for at in range(len(out)):
        out[at] = max(steps[3 * at], steps[3 * at + 1], steps[3 * at + 2])
    return result


@kernel
def _compare(
    image: Pixels,
    model: Pixels,
    evenly_lit: Pixels,
    expected: Pixels,
    contrast: Pixels,
    noise: float,
    options: ForegroundOptions,
) -> Pixels:
    """The mask of the pixels that differ by more than noise, shadow or a slight shift would."""
    height, width = contrast.shape
    differs = np.zeros((height, width), np.uint8)
    least = int(options.dark_share * options.contrast + options.noise_weight * noise)
    for y in range(height):
        for x in range(width):
            if contrast[y, x] <= least:
                continue
            bright = min(max(expected[y, x, 1], image[y, x, 1]) / 128, 1.0)
            limit = options.contrast * (options.dark_share + (1 - options.dark_share) * bright)
            limit += options.noise_weight * max(noise, model[y, x, 3] / 4)
            limit += options.light_weight * abs(float(expected[y, x, 1]) - evenly_lit[y, x, 1])
            burnt = max(model[y, x, 0], model[y, x, 1], model[y, x, 2]) > BURNT_OUT
            excess = seen = known = 0.0
            for c in range(3):
                level, usual = float(image[y, x, c]), float(expected[y, x, c])
                near = (
                    expected[max(y - 1, 0), x, c],
                    expected[min(y + 1, height - 1), x, c],
                    expected[y, max(x - 1, 0), c],
                    expected[y, min(x + 1, width - 1), c],
                )
                # An edge that has moved by a fraction of a pixel is no change.
                if level < usual:
                    excess = max(
                        excess, usual - level - options.edge_slack * max(usual - min(near), 0)
                    )
                elif not burnt:
                    excess = max(
                        excess, level - usual - options.edge_slack * max(max(near) - usual, 0)
                    )
                seen, known = seen + level, known + usual
            if excess <= limit:
                continue
            shade, rest = min(max(seen / (known + 1), options.shadow), 1.0), 0.0
            for c in range(3):
                rest = max(rest, abs(image[y, x, c] - shade * expected[y, x, c]))
            differs[y, x] = rest > limit / 2
    return differs


def mode_differs(image: Pixels, colours: Pixels) -> bool:
    """Whether one of two pictures is in colour, and the other in a camera's grey night mode."""
    less, more = sorted(_chroma(picture) for picture in (image, colours))
    return less < FOREGROUND.night_chroma and more > FOREGROUND.day_chroma


def _chroma(picture: Pixels) -> float:
    samples = picture[::_CHROMA_STEP, ::_CHROMA_STEP].astype(np.int16)
    return float(np.abs(samples[..., 0] - samples[..., 2]).mean())


def find_ghosts(seen: Foreground) -> Pixels:
    """The blobs of steady pixels whose outlines are sharper in the background."""
    if cv2.countNonZero(seen.steady) < FOREGROUND.shortest_outline:
        return np.zeros_like(seen.steady)
    count, labels = cv2.connectedComponents(seen.steady)
    return _ghosts(
        seen.image, seen.expected, seen.changed, cast(_Labels, labels), count, FOREGROUND
    )


@kernel
def _ghosts(
    image: Pixels,
    expected: Pixels,
    changed: Pixels,
    labels: _Labels,
    count: int,
    options: ForegroundOptions,
) -> Pixels:
    length, now, before = np.zeros(count), np.zeros(count), np.zeros(count)
    for y in range(2, image.shape[0] - 2):
        for x in range(2, image.shape[1] - 2):
            label = labels[y, x]
            if label == 0:
                continue
            for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                if not changed[y + down, x + right]:
                    length[label] += 1
                    a, b, d, e = y - down, x - right, y + 2 * down, x + 2 * right
                    for c in range(3):
                        now[label] += abs(float(image[a, b, c]) - image[d, e, c])
                        before[label] += abs(float(expected[a, b, c]) - expected[d, e, c])
    ghosts = np.zeros_like(changed)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            label = labels[y, x]
            if label > 0 and length[label] >= options.shortest_outline:
                ghosts[y, x] = before[label] > options.ghost_ratio * now[label]
    return ghosts
