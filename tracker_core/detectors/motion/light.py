"""What the background would look like in a frame's light, which may differ from place to place."""

from typing import Any, NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Doubles, Floats, Pixels
from tracker_core.detectors.motion.options import LIGHT
from tracker_core.features.light_fit import fit_gain
from tracker_core.numeric.jit import kernel


class Light(NamedTuple):
    """A background under the light of one frame. Pictures are (height, width, 3)."""

    gain: float
    offsets: Doubles
    noise: float
    """The mean error, in levels, of the pixels that fit."""
    evenly_lit: Pixels
    """The background under one gain, and an offset for each colour."""
    expected: Pixels
    """The background under the smooth field of gains as well."""


def fit_light(image: Pixels, colours: Pixels, free: Pixels) -> Light:
    """Relight the background's `colours` to suit `image`, judging by where `free` is set."""
    gain, *offsets, noise = fit_gain(image, colours, LIGHT.sample_step).tolist()
    lit = cast(Pixels, cv2.transform(colours, np.column_stack([gain * np.eye(3), offsets])))
    return Light(
        max(gain, 0.1), np.array(offsets), noise, lit, _fit_locally(image, lit, free, noise)
    )


def _fit_locally(image: Pixels, lit: Pixels, free: Pixels, noise: float) -> Pixels:
    """`lit` under a gain for each cell, so that clouds, lamps and soft shadows are no objects.

    Light changes smoothly, and an object has an outline. So a cell's gain counts as light if a
    path of smooth cells leads to it from unchanged ones. The other cells' gains are interpolated.
    """
    seen, known = _cells(image).astype(np.float32), _cells(lit).astype(np.float32)
    change = _largest(cv2.absdiff(seen, known))
    if change.max() < LIGHT.unchanged:
        return lit
    gains = (seen + LIGHT.pedestal) / (known + LIGHT.pedestal)
    blurred = cast(Floats, cv2.blur(gains, (3, 3)))
    roughness = _largest(_cells(cv2.absdiff(image, _apply(blurred, lit))))
    limit = LIGHT.roughness + LIGHT.noise_roughness * noise + LIGHT.change_roughness * change
    smooth = (roughness < limit) & (_cells(free) > 0)
    count, labels = cv2.connectedComponents(smooth.view(np.uint8), connectivity=4)
    anchors = np.bincount(labels[change < LIGHT.unchanged], minlength=count)
    areas = np.bincount(labels.ravel(), minlength=count)
    is_light = (anchors >= LIGHT.least_unchanged) | (areas >= LIGHT.least_share * labels.size)
    is_light[0] = False
    return _apply(_interpolate(gains, is_light[labels].astype(np.float32)), lit)


def _cells(picture: NDArray[Any]) -> Pixels:
    """The mean of each cell. The last rows and columns are left out if they make no whole one."""
    height, width = picture.shape[:2]
    down, across = max(height // LIGHT.cell, 1), max(width // LIGHT.cell, 1)
    whole = picture[: down * LIGHT.cell, : across * LIGHT.cell]
    return cast(Pixels, cv2.resize(whole, (across, down), interpolation=cv2.INTER_AREA))


def _largest(picture: NDArray[Any]) -> NDArray[Any]:
    """The largest of each pixel's three values."""
    return np.asarray(np.maximum(np.maximum(picture[..., 0], picture[..., 1]), picture[..., 2]))


def _interpolate(gains: Floats, known: Floats) -> Floats:
    """`gains` where `known` is 1, and elsewhere the mean of the nearest such cells, or else 1."""
    weighted = np.dstack([gains * known[..., None], known])
    sums = weighted + 1e-2 * cv2.blur(weighted, (3, 3)) + 1e-4 * cv2.blur(weighted, (9, 9)) + 1e-6
    return cast(Floats, sums[..., :3] / sums[..., 3:])


def _apply(gains: Floats, lit: Pixels) -> Pixels:
    field = cv2.resize(gains, None, fx=LIGHT.cell, fy=LIGHT.cell)
    return _multiply(lit, cast(Floats, field), LIGHT.pedestal)


@kernel
def _multiply(lit: Pixels, field: Floats, pedestal: float) -> Pixels:
    """Each level plus `pedestal`, times its gain, less `pedestal`. `field` may be a bit small."""
    result, base = np.empty_like(lit), np.float32(pedestal)
    for y in range(len(lit)):
        levels, out = lit[y].ravel(), result[y].ravel()
        gains = field[min(y, len(field) - 1)].ravel()
        covered = min(len(gains), len(levels))
        for at in range(covered):
            level = (np.float32(levels[at]) + base) * gains[at] - base + np.float32(0.5)
            out[at] = min(max(np.int32(level), 0), 255)
        for at in range(covered, len(levels)):
            level = (levels[at] + base) * gains[covered - 3 + at % 3] - base + 0.5
            out[at] = min(max(np.int32(level), 0), 255)
    return result
