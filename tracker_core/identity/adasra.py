"""Identity by sparse codes over a common sample set (Han et al., section 4)."""

from collections.abc import Sequence

import numpy as np

from tracker_core.arrays import Doubles, Floats
from tracker_core.numeric.homotopy import homotopy

TOLERANCE = 0.1
MOST_NONZERO = 12


class CommonSet:
    """The samples of several objects as one dictionary (Han et al., eq. 8).

    Each sample set is (count, length), with rows of unit length.
    """

    def __init__(self, sample_sets: Sequence[Floats]) -> None:
        self._samples = np.concatenate(sample_sets)
        self._starts = np.cumsum([0, *map(len, sample_sets[:-1])])

    def encode(self, feature: Floats) -> Doubles:
        """The code of a feature over all objects' samples (eq. 4)."""
        return homotopy(self._samples, feature, TOLERANCE, MOST_NONZERO, False)[0]

    def distances(self, code: Doubles, references: Doubles, pooled: bool = False) -> Doubles:
        """AdaSRA (eq. 9): from `code` to each of the (objects, samples) reference codes.

        `pooled` first adds up each object's coefficients. One object's samples are nearly
        parallel, so which of them a code uses is mostly chance.
        """
        differences = references - code
        if pooled:
            differences = np.add.reduceat(differences, self._starts, axis=1)
        distances: Doubles = np.sqrt(np.square(differences).sum(axis=1))
        return distances

    def residuals(self, code: Doubles, feature: Floats) -> Doubles:
        """SRC (eq. 10): what each object's share of `code` leaves unexplained of `feature`."""
        rebuilt = np.add.reduceat(code[:, None] * self._samples, self._starts)
        residuals: Doubles = np.linalg.norm(feature - rebuilt, axis=1)
        return residuals
