"""Detectors' scores, which come on several scales, as numbers from 0 to 1."""

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]

_NO_SCORE = -1
"""MOTChallenge's mark for a value that is not given."""
_ROUNDING = 1e-3
_LARGEST_MARGIN = 10
"""Scores that stay below this are a classifier's margins or logits. Percentages go higher."""
_LEAST_SHARE_OF_MARGINS = 0.02
"""Where fewer scores than this lie outside 0..1, they are mistakes, and no other scale."""


def stray_score(scores: Scores) -> int | None:
    """The place of the first score outside 0..1, if the file's scores are meant to lie inside."""
    outside = _outside(scores)
    if not outside.any():
        return None
    least = _LEAST_SHARE_OF_MARGINS if np.abs(scores).max() <= _LARGEST_MARGIN else 0.5
    return int(outside.argmax()) if outside.mean() <= least else None


def as_shares(scores: Scores) -> tuple[Scores, str | None]:
    """The scores from 0 to 1 in the same order, and how they were mapped, if that took a guess."""
    if len(scores) and not scores.any():
        return np.ones_like(scores), "Every score is 0, so all were taken as 1."
    if not _outside(scores).any():
        return np.where(scores == _NO_SCORE, 1, scores.clip(0, 1)), None
    least, most = scores.min(), scores.max()
    span = f"The scores run from {least:g} to {most:g}, so they were"
    if most <= _LARGEST_MARGIN:
        return (1 + np.tanh(scores / 2)) / 2, f"{span} mapped to 0..1 by the logistic function."
    top = max(most, 100)
    return scores.clip(0) / top, f"{span} divided by {top:g}."


def _outside(scores: Scores) -> NDArray[np.bool_]:
    return np.asarray((np.abs(scores - 0.5) > 0.5 + _ROUNDING) & (scores != _NO_SCORE))
