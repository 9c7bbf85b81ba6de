"""Reading the network's proposals: rows of the centre's x and y, width, height and score."""

import numpy as np

from tracker_core.arrays import Doubles, Floats

_SHARPNESS = 4


def votes(
    merits: Floats,
    proposals: Doubles,
    grid: tuple[float, float, float, float],
    blur: float,
    weight: float,
) -> None:
    """Add to each place the score of the best proposal within about `blur` places of it.

    `grid` is the centre of the first place's box, and the steps across and down, in pixels.
    """
    origin, step = np.reshape(grid, (2, 2, 1))
    places = (proposals[:2] - origin) / step
    across, down = np.exp(-0.5 * ((np.arange(len(merits)) - places[..., None]) / blur) ** 2)
    down *= weight * proposals[4, :, None]
    merits += (down.astype(np.float32)[:, :, None] * across.astype(np.float32)[:, None]).max(0)


def consensus(
    proposals: Doubles, box: tuple[float, float, float, float], reach: float
) -> tuple[Doubles, float]:
    """How the proposals near a box (its centre and size) differ from it, and their best score.

    The differences are right and down in its sides, and wider and taller in logarithms.
    """
    centre, size = np.reshape(box, (2, 2, 1))
    offsets = (proposals[:2] - centre) / size
    scores = proposals[4] / (1 + ((offsets[0] ** 2 + offsets[1] ** 2) / reach**2) ** 2)
    score = float(scores.max())
    weights = (scores / max(score, 1e-12)) ** _SHARPNESS + 1e-12
    errors = np.concatenate([offsets, np.log(np.maximum(proposals[2:4], 1e-3) / size)])
    return errors @ weights / weights.sum(), score
