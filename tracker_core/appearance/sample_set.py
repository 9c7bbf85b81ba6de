"""The adaptive sparse representation of one object (Han et al., sections 3.1 to 3.3.1)."""

from dataclasses import dataclass, field
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from tracker_core.appearance.options import SampleOptions
from tracker_core.arrays import Doubles, Floats, Integers, Pixels
from tracker_core.features.hogc import CELL, SIDE, Window, grid, hogc
from tracker_core.frame import Frame
from tracker_core.numeric import kalman
from tracker_core.numeric.homotopy import homotopy
from tracker_core.stored import stored_as
from tracker_core.values import Box

# The paper's grid of samples: four pixels apart, at five scales.
_GRID_STEP = 4 // CELL
_GRID_SCALES = 0.8, 0.9, 1.0, 1.1, 1.2


@dataclass(slots=True, eq=False)
class SampleSet:
    """One object's samples, and the Kalman filter on its sparse code over them."""

    samples: Pixels = stored_as("samples")
    """(count, length) features, each scaled to fill a byte. Slot 0 is the first view."""
    on_object: NDArray[np.bool_] = stored_as("on_object")
    """(count,): whether each sample shows the object, and not its background."""
    code: Doubles = stored_as("code")
    """(2, count): the filtered code, and its rate of change."""
    covariance: Doubles = stored_as("code_covariance")
    """(2, 2), shared by all coefficients."""
    updates: Integers = stored_as("code_age")
    """(1,): how many measurements the filter has taken."""
    _atoms: Floats | None = field(default=None, repr=False)
    _expected: Floats | None = field(default=None, repr=False)

    @property
    def atoms(self) -> Floats:
        """The samples as (count, length) unit vectors: the dictionary of the sparse codes."""
        if self._atoms is None:
            self._atoms = _dequantise(self.samples)
        return self._atoms

    @property
    def prior(self) -> Doubles:
        """The (count,) code that the filter predicts for the next frame (Han et al., eq. 6)."""
        code: Doubles = self.code[0] + self.code[1]
        return code

    @property
    def expected(self) -> Floats:
        """The unit feature that the prior code reconstructs. Callers must not change it."""
        if self._expected is None:
            self._expected = unit(self.prior.astype(np.float32) @ self.atoms)
        return self._expected

    def put(self, slot: int, feature: Floats, on_object: bool) -> None:
        """Overwrite one sample, and leave the code as it is."""
        self.samples[slot] = _quantise(feature[None])[0]
        self.on_object[slot] = on_object
        if self._atoms is not None:
            self._atoms[slot] = _dequantise(self.samples[slot, None])[0]
        self._expected = None

    def filter(self, measured: Doubles, options: SampleOptions) -> None:
        """Advance the Kalman filter by a frame, and correct it with a `measured` code."""
        filter_code(self.code, self.covariance, measured, options)
        self.updates += 1
        self._expected = None


@dataclass(frozen=True, slots=True)
class Coding:
    """A feature's sparse code over one object's sample set."""

    feature: Floats
    code: Doubles
    distance: float
    """The L1 distance from the object's prior code (Han et al., eq. 7): 0 to about 2."""
    object_share: float
    """The share of the code's weight that is on samples which show the object."""


class SampleCoder:
    """Starts and updates sample sets, and codes features over them. It holds only options."""

    def __init__(self, options: SampleOptions) -> None:
        self.options = options

    def start(self, frame: Frame, box: Box) -> SampleSet:
        """The sample set drawn in and around `box` (Han et al., section 3.1)."""
        options = self.options
        cells, on_object = sample_layout(options.samples, options.object_share)
        return self.start_from(Window(frame, box, SIDE, options).features(cells), on_object)

    def start_from(self, features: Floats, on_object: NDArray[np.bool_]) -> SampleSet:
        """The sample set of (count, length) `features`, of which the first is the object's own."""
        samples = _quantise(features)
        atoms = _dequantise(samples)
        state = kalman.start(self.encode(atoms, atoms[0]), self.options.code_noise, 0.0)
        return SampleSet(samples, on_object.copy(), *state, np.zeros(1, np.int64), atoms)

    def start_repeated(self, feature: Floats) -> SampleSet:
        """A sample set with no background, in which every sample is `feature`."""
        count = self.options.samples
        samples = _quantise(feature[None]).repeat(count, axis=0)
        state = kalman.start(np.eye(1, count)[0], 1.0, 0.0)
        return SampleSet(samples, np.ones(count, np.bool_), *state, np.zeros(1, np.int64))

    def describe(self, frame: Frame, box: Box) -> Floats:
        """The HOGC feature of `box`."""
        return hogc(frame, box, self.options)

    def encode(self, atoms: Floats, feature: Floats) -> Doubles:
        """The sparse code of `feature` over any (count, length) atoms (Han et al., eq. 4)."""
        options = self.options
        return homotopy(atoms, feature, options.tolerance, options.most_nonzero, options.signed)[0]

    def evaluate(self, sample_set: SampleSet, feature: Floats) -> Coding:
        """Code `feature` over the set, and compare the code with the prior one."""
        code = self.encode(sample_set.atoms, feature)
        weights = np.abs(code)
        share = float(weights @ sample_set.on_object) / max(float(weights.sum()), 1e-9)
        return Coding(feature, code, float(np.abs(code - sample_set.prior).sum()), share)

    def learn(self, sample_set: SampleSet, feature: Floats, reserved: int = 0) -> None:
        """Correct the filter with the object's latest feature, which at times replaces a sample.

        The last `reserved` samples are never the one that is replaced.
        """
        due = self.replaces_next(sample_set)
        sample_set.filter(self.encode(sample_set.atoms, feature), self.options)
        if due:
            draw = int(sample_set.updates[0]) // self.options.replace_every
            slot = random_slot(draw, len(sample_set.samples) - reserved)
            self.replace(sample_set, slot, feature, on_object=True)

    def replaces_next(self, sample_set: SampleSet) -> bool:
        """Whether the next call of `learn` will replace a sample."""
        return (int(sample_set.updates[0]) + 1) % self.options.replace_every == 0

    def replace(self, sample_set: SampleSet, slot: int, feature: Floats, on_object: bool) -> None:
        """Put a sample in `slot`. The old one's coefficient moves to the samples that code it."""
        old = sample_set.atoms[slot].copy()
        sample_set.put(slot, feature, on_object)
        coefficient = sample_set.code[:, slot].copy()
        sample_set.code[:, slot] = 0
        if coefficient.any():
            sample_set.code += np.outer(coefficient, self.encode(sample_set.atoms, old))


def filter_code(
    state: Doubles, covariance: Doubles, measured: Doubles, options: SampleOptions
) -> None:
    """One step, in place, of the Kalman filter on a code (Han et al., eq. 6)."""
    kalman.predict(state, covariance, 1.0, options.code_noise, options.code_rate_noise)
    kalman.correct(state, covariance, measured, 1.0)


def unit(feature: Floats) -> Floats:
    """`feature`, scaled in place to unit length."""
    feature /= max(float(feature @ feature) ** 0.5, 1e-6)
    return feature


@lru_cache(maxsize=4096)  # Seeding a generator costs as much as coding a feature.
def random_slot(draw: int, count: int) -> int:
    """The slot, of `count`, that replacement number `draw` takes. It is never the first view's."""
    return int(np.random.default_rng(draw).integers(1, count))


@cache
def sample_layout(count: int, object_share: float) -> tuple[Integers, NDArray[np.bool_]]:
    """A fixed random choice of `count` boxes from the paper's grid, and which show the object.

    The boxes are in HOGC cells: first the object's own, then those on it, then the background's.
    """
    cells = np.concatenate([grid(SIDE, _GRID_STEP, round(scale * SIDE)) for scale in _GRID_SCALES])
    cells = np.random.default_rng(0).permutation(cells)
    own = Box(0, 0, SIDE, SIDE)
    overlaps = np.array([own.overlap(Box(*cell)) for cell in cells.tolist()])
    order = np.argsort(overlaps < 1, kind="stable")
    near = order[overlaps[order] > 0.5][: max(round(count * object_share), 1)]
    chosen = np.concatenate([near, order[overlaps[order] <= 0.5]])[:count]
    return cells[chosen], overlaps[chosen] > 0.5


def _quantise(features: Floats) -> Pixels:
    samples: Pixels = np.rint(features * (255 / features.max(1, keepdims=True))).astype(np.uint8)
    return samples


def _dequantise(samples: Pixels) -> Floats:
    values = samples.astype(np.float32)
    values /= np.sqrt(np.square(values).sum(1, keepdims=True))
    return values
