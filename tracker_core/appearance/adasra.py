"""Sparse codes over the common sample set of several objects (Han et al., section 4)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tracker_core.appearance.sample_set import SampleCoder, SampleSet, unit
from tracker_core.arrays import Doubles, Floats, Integers
from tracker_core.stored import stored_as


@dataclass(slots=True, eq=False)
class ReferenceCode:
    """The Kalman filter on an object's code over the common set. Zeros are left out."""

    owners: Integers = stored_as("reference_owners")
    """(nonzero,): the key of the object whose sample each coefficient belongs to."""
    slots: Integers = stored_as("reference_slots")
    """(nonzero,): that sample's place in its owner's set."""
    state: Doubles = stored_as("reference_code")
    """(2, nonzero): the coefficients, and their rates of change."""
    covariance: Doubles = stored_as("reference_covariance")


class CommonSet:
    """The sample sets of several objects, by key, as one dictionary (Han et al., eq. 8)."""

    def __init__(self, sample_sets: Mapping[int, SampleSet], coder: SampleCoder) -> None:
        self.keys = sorted(sample_sets)
        """The objects, in the order of their samples in a code."""
        atoms = [sample_sets[key].atoms for key in self.keys]
        self._atoms = np.concatenate(atoms)
        self._starts = np.cumsum([0, *map(len, atoms[:-1])])
        self._coder = coder

    def encode(self, feature: Floats) -> Doubles:
        """The sparse code of a feature over all objects' samples (Han et al., eq. 4)."""
        return self._coder.encode(self._atoms, feature)

    def decode(self, code: Doubles) -> Floats:
        """The unit feature that a code reconstructs."""
        used = np.flatnonzero(code)
        return unit(code[used].astype(np.float32) @ self._atoms[used])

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
        used = np.flatnonzero(code)
        rebuilt = np.zeros((len(self.keys), len(feature)))
        np.add.at(rebuilt, self._owners(used), code[used, None] * self._atoms[used])
        residuals: Doubles = np.linalg.norm(feature - rebuilt, axis=1)
        return residuals

    def expand(self, reference: ReferenceCode) -> Doubles:
        """A reference's (2, samples) filter state, less its coefficients on absent objects."""
        rows = np.searchsorted(self.keys, reference.owners).clip(max=len(self.keys) - 1)
        present = np.take(self.keys, rows) == reference.owners
        state = np.zeros((2, len(self._atoms)))
        state[:, (self._starts[rows] + reference.slots)[present]] = reference.state[:, present]
        return state

    def compress(self, state: Doubles, covariance: Doubles) -> ReferenceCode:
        """The inverse of `expand`. It stays valid as other objects join the set."""
        used = np.flatnonzero(state.any(axis=0))
        rows = self._owners(used)
        owners, slots = np.take(self.keys, rows), used - self._starts[rows]
        return ReferenceCode(owners, slots, state.take(used, axis=1), covariance)

    def _owners(self, samples: Integers) -> Integers:
        """The index in `keys` of the object to which each of these samples belongs."""
        return np.searchsorted(self._starts, samples, side="right") - 1
