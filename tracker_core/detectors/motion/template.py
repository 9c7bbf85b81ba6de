"""A layer's template: a sample of its pixels, by which it is followed from frame to frame."""

import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Pixels
from tracker_core.numeric.jit import kernel

Template = NDArray[np.int16]
"""(samples, 5): x and y in the picture, then blue, green and red."""


@kernel
def sample(
    image: Pixels, mask: Pixels, claimed: Pixels, edges: tuple[int, int, int, int], count: int
) -> Template:
    """`count` evenly spread pixels of `mask` within `edges` that no nearer layer has `claimed`.

    The result is empty if there are none.
    """
    left, top, right, bottom = edges
    total = 0
    for y in range(top, bottom):
        for x in range(left, right):
            total += mask[y, x] > claimed[y, x]
    template = np.empty((count if total else 0, 5), np.int16)
    passed = taken = 0
    for y in range(top, bottom):
        for x in range(left, right):
            if mask[y, x] > claimed[y, x]:
                passed += 1
                # The golden ratio keeps samples from lining up in columns.
                while taken < count and (taken + taken * 0.618 % 1) * total < passed * count:
                    template[taken, 0], template[taken, 1] = x, y
                    for c in range(3):
                        template[taken, 2 + c] = image[y, x, c]
                    taken += 1
    return template


@kernel
def search(
    image: Pixels,
    contrast: Pixels,
    claimed: Pixels,
    template: Template,
    expected: tuple[float, float],
    reach: float,
    cap: int,
    prior: float,
) -> tuple[int, int, float]:
    """The shift within `reach` of the `expected` one that explains `image` best, and its gain.

    A pixel gains by how much nearer it is to the template than to the background, with both
    distances held to `cap`. A shift of `reach` from the expected one loses `prior`.
    """
    best_x, best_y, best = round(expected[0]), round(expected[1]), -np.inf
    step, span = max(int(reach / 4), 1), min(int(reach + 0.99), 4)
    while True:
        centre_x, centre_y = best_x, best_y
        for y in range(centre_y - span * step, centre_y + span * step + 1, step):
            for x in range(centre_x - span * step, centre_x + span * step + 1, step):
                away = ((x - expected[0]) ** 2 + (y - expected[1]) ** 2) / reach**2
                score = _compare(image, contrast, claimed, template, x, y, cap)[0] - prior * away
                if score > best:
                    best_x, best_y, best = x, y, score
        if step == 1:
            break
        step, span = (step + 1) // 2, 1
    gain, error = _compare(image, contrast, claimed, template, best_x, best_y, cap)
    gain_at_rest, error_at_rest = _compare(image, contrast, claimed, template, 0, 0, cap)
    # A ghost that the background eats away from one side would otherwise seem to move.
    return (0, 0, gain_at_rest) if error_at_rest < error else (best_x, best_y, gain)


@kernel
def _compare(
    image: Pixels,
    contrast: Pixels,
    claimed: Pixels,
    template: Template,
    right: int,
    down: int,
    cap: int,
) -> tuple[float, float]:
    """The shifted template's mean gain and mean error. A hidden pixel has no gain and all error."""
    height, width = contrast.shape
    gains, errors = 0, cap * len(template)
    for index in range(len(template)):
        x, y = template[index, 0] + right, template[index, 1] + down
        if x < 0 or y < 0 or x >= width or y >= height or claimed[y, x]:
            continue
        error = 0
        for c in range(3):
            error = max(error, abs(image[y, x, c] - template[index, 2 + c]))
        gains += min(contrast[y, x], cap) - min(error, cap)
        errors -= cap - min(error, cap)
    return gains / len(template), errors / len(template)
