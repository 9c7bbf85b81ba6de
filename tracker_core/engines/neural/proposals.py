"""Reading the network's proposals: rows of the centre's x and y, width, height and score."""

import numpy as np

from tracker_core.arrays import Doubles, Floats


def add_proposals(
    scores: Floats,
    proposals: Doubles,
    grid: tuple[float, float, float, float],
    blur: float,
    weight: float,
) -> None:
    """Add to each of `scores` that of the best proposal within about `blur` cells.

    `grid` is the centre of the box at the first cell, and the steps across and down, in pixels.
    """
    origin, step = np.reshape(grid, (2, 2, 1))
    cells = (proposals[:2] - origin) / step
    across, down = np.exp(-0.5 * ((np.arange(len(scores)) - cells[..., None]) / blur) ** 2)
    down *= weight * proposals[4, :, None]
    scores += (down.astype(np.float32)[:, :, None] * across.astype(np.float32)[:, None]).max(0)


def consensus(
    proposals: Doubles, box: tuple[float, float, float, float], reach: float, power: int
) -> tuple[Doubles, float]:
    """How the proposals near a box (its centre and size) differ from it, and their best score.

    The differences are right and down in its sides, and wider and taller in logarithms.
    """
    centre, size = np.reshape(box, (2, 2, 1))
    offsets = (proposals[:2] - centre) / size
    scores = proposals[4] / (1 + ((offsets[0] ** 2 + offsets[1] ** 2) / reach**2) ** 2)
    score = float(scores.max())
    weights = (scores / max(score, 1e-12)) ** power + 1e-12
    errors = np.concatenate([offsets, np.log(np.maximum(proposals[2:4], 1e-3) / size)])
    return errors @ weights / weights.sum(), score
