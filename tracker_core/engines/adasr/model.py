"""The adaptive sparse representation of one object (Han et al., sections 3.1 to 3.3.1)."""

from dataclasses import dataclass

import numpy as np

from tracker_core.appearance.sample_set import SampleSet
from tracker_core.arrays import Arrays, Doubles, Floats, Integers
from tracker_core.engines.adasr.options import AdasrOptions, SampleOptions
from tracker_core.engines.adasr.samples import atoms, draw_samples, put_sample, random_slot
from tracker_core.features.hogc import hogc
from tracker_core.features.lighting import Lighting
from tracker_core.frame import Frame
from tracker_core.numeric import kalman
from tracker_core.numeric.homotopy import homotopy
from tracker_core.stored import from_arrays, nested, stored_as, to_arrays
from tracker_core.values import Box


@dataclass(frozen=True, slots=True)
class Coding:
    """A feature expressed in an object's samples."""

    feature: Floats
    code: Doubles
    error: float
    """The length of what the code leaves unexplained."""
    distance: float
    """The L1 distance from the object's prior code (eq. 7): 0 to about 2."""
    object_share: float
    """The share of the code's weight on samples that show the object."""


class SampleModel:
    """Works on the arrays `samples`, `on_object`, `code`, `code_covariance` and `code_age`."""

    def __init__(self, options: SampleOptions) -> None:
        self.options = options

    def start(self, frame: Frame, box: Box) -> Arrays:
        model = draw_samples(frame, box, self.options)
        code, _ = self.encode(atoms(model), atoms(model)[0])
        model["code"], model["code_covariance"] = kalman.start(code, self.options.code_noise, 0.0)
        model["code_age"] = np.zeros(1, np.int64)
        return model

    def describe(self, frame: Frame, box: Box) -> Floats:
        return hogc(frame, box, self.options)

    def encode(self, samples: Floats, feature: Floats) -> tuple[Doubles, float]:
        """Han et al., eq. 4: the code of `feature` over any set of samples, and its error."""
        options = self.options
        return homotopy(samples, feature, options.tolerance, options.most_nonzero, options.signed)

    def prior(self, model: Arrays) -> Doubles:
        """The code that eq. 6 predicts for the next frame."""
        code: Doubles = model["code"][0] + model["code"][1]
        return code

    def expected(self, model: Arrays) -> Floats:
        """The unit feature that the prior code stands for."""
        feature: Floats = self.prior(model).astype(np.float32) @ atoms(model)
        feature /= max(float(feature @ feature) ** 0.5, 1e-6)
        return feature

    def judge(self, model: Arrays, feature: Floats) -> Coding:
        code, error = self.encode(atoms(model), feature)
        weights = np.abs(code)
        share = float(weights @ model["on_object"]) / max(float(weights.sum()), 1e-9)
        distance = float(np.abs(code - self.prior(model)).sum())
        return Coding(feature, code, error, distance, share)

    def learn(self, model: Arrays, coding: Coding) -> None:
        """Correct the filter with this frame's result, which now and then replaces a sample."""
        options, state, covariance = self.options, model["code"], model["code_covariance"]
        kalman.predict(state, covariance, 1.0, options.code_noise, options.code_rate_noise)
        kalman.correct(state, covariance, coding.code, 1.0)
        model["code_age"] += 1
        draw, due = divmod(int(model["code_age"][0]), options.replace_every)
        if due == 0:
            self.replace(model, random_slot(model, draw), coding.feature, on_object=True)

    def replace(self, model: Arrays, slot: int, feature: Floats, on_object: bool) -> None:
        """Put a sample in `slot`, and move the old one's part of the code to its nearest kin."""
        old = atoms(model)[slot]
        put_sample(model, slot, feature, on_object)
        state = model["code"]
        held = state[:, slot].copy()
        state[:, slot] = 0
        if held.any():
            state += np.outer(held, self.encode(atoms(model), old)[0])


@dataclass(slots=True, eq=False)
class AdasrModel:
    sample_set: SampleSet = nested(SampleSet)
    lighting: Lighting = nested(Lighting)
    mean_cosine: Doubles = stored_as("usual")
    """(1,): the running mean of the cosine between the object's feature and its template."""
    background: Floats = stored_as("background")
    """The running mean of the features at the rim of the search area."""
    sweeps: Integers = stored_as("searches")
    """(1,): how many searches have been made for the object while it was missed."""

    def save(self) -> Arrays:
        return to_arrays(self)

    @classmethod
    def restore(cls, arrays: Arrays, options: AdasrOptions) -> "AdasrModel":
        """The inverse of `save`. Raises `ValueError`."""
        return from_arrays(cls, arrays)
