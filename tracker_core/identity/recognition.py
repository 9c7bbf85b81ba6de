"""What appearance adds to the scores of `affinity`: likeness, and AdaSRA between rivals."""

from collections.abc import Sequence

import numpy as np

from tracker_core.arrays import Arrays, Doubles, Floats
from tracker_core.identity import looks
from tracker_core.identity.affinity import MOST_FOR_LOOKS

NEUTRAL_UNLIKENESS = 0.1
"""One less the cosine between features, at which appearance speaks neither for nor against."""
LIKENESS_WEIGHT = 4.0
MOST_AGAINST = 6.0
RIVALRY_WEIGHT = 1.0
"""What a rival loses for each unit of AdaSRA distance beyond the nearest rival's."""
RIVALS, RIVAL_WITHIN = 4, 4.0
"""A box's rivals are its few best tracks near the best score, so AdaSRA's cost is linear."""


def add_looks(known: Sequence[Arrays | None], features: Floats, scores: Doubles) -> None:
    """Add to `scores` what the (boxes, length) `features` say of each track that has a look."""
    rows = [row for row, look in enumerate(known) if look]
    if not rows:
        return
    models = [look for look in known if look]
    unlike = 1 - np.array([looks.expected(model) for model in models]) @ features.T
    evidence = LIKENESS_WEIGHT * np.log(NEUTRAL_UNLIKENESS / np.maximum(unlike, 1e-3))
    ours = scores[rows] + np.clip(evidence, -MOST_AGAINST, MOST_FOR_LOOKS)

    close = ours > np.maximum(ours.max(axis=0) - RIVAL_WITHIN, 0)
    for column in np.flatnonzero(close.sum(axis=0) > 1):
        rivals = np.flatnonzero(close[:, column])
        rivals = rivals[np.argsort(-ours[rivals, column], kind="stable")[:RIVALS]]
        distances = looks.rivalry([models[rival] for rival in rivals], features[column])
        ours[rivals, column] -= RIVALRY_WEIGHT * (distances - distances.min())
    scores[rows] = ours
