"""Identity by sparse codes over a common sample set (Han et al., section 4)."""

from collections.abc import Sequence

import numpy as np

from tracker_core.appearance.sample_set import SampleCoder
from tracker_core.arrays import Doubles, Floats


class CommonSet:
    """The samples of several objects as one dictionary (Han et al., eq. 8).

    Each object's atoms are (count, length), with rows of unit length.
    """

    def __init__(self, atoms: Sequence[Floats], coder: SampleCoder) -> None:
        self._atoms = np.concatenate(atoms)
        self._starts = np.cumsum([0, *map(len, atoms[:-1])])
        self._coder = coder

    def encode(self, feature: Floats) -> Doubles:
        """The sparse code of a feature over all objects' samples (Han et al., eq. 4)."""
        return self._coder.encode(self._atoms, feature)

    def distances(self, code: Doubles, references: Doubles, pooled: bool = False) -> Doubles:
        """AdaSRA (Han et al., eq. 9): from `code` to each of the (objects, samples) `references`.

        `pooled` first adds up each object's coefficients. One object's samples are nearly
        parallel, so which of them a code uses is mostly chance.
        """
        differences = references - code
        if pooled:
            differences = np.add.reduceat(differences, self._starts, axis=1)
        distances: Doubles = np.sqrt(np.square(differences).sum(axis=1))
        return distances

    def residuals(self, code: Doubles, feature: Floats) -> Doubles:
        """SRC (Han et al., eq. 10): what each object's share of `code` leaves of `feature`."""
        rebuilt = np.add.reduceat(code[:, None] * self._atoms, self._starts)
        residuals: Doubles = np.linalg.norm(feature - rebuilt, axis=1)
        return residuals
