"""Verifying a candidate box, by the papers' two models beside the filters, template and colours.

Each gives a cue, which is divided by its running mean for the object. The weighted mean of those
ratios is the box's quality, which is about 1 while the object looks as it has of late.
"""

from dataclasses import dataclass
from math import log
from typing import NamedTuple

import numpy as np

from tracker_core.appearance.parts import PartCoder, PartMatch
from tracker_core.appearance.sample_set import SampleCoder
from tracker_core.arrays import Floats
from tracker_core.engines.fused.model import VerifierModel
from tracker_core.engines.fused.options import CueRule, VerifyOptions
from tracker_core.engines.fused.refine import Refinement
from tracker_core.frame import Frame
from tracker_core.numeric.homotopy import dot
from tracker_core.numeric.jit import kernel
from tracker_core.values import Box


class Cues(NamedTuple):
    """How much a box looks like the object, by each measure. Models store them in this order."""

    parts: float
    """The mean of the best votes of Dai et al.'s part model."""
    code: float
    """Minus the log cosine distance to the feature of Han et al.'s Kalman-filtered code."""
    distractor: float
    """The distance to the nearest distractor, as a share of it plus the distance to the object."""
    filter: float
    """The response of the recent filter."""
    long_term: float
    """The response of the long-term filter."""
    template: float
    """The cosine with the long-term template."""
    contrast: float
    """The mean foreground probability inside the box, less that around it."""
    histogram: float
    """The Bhattacharyya coefficient between the box's colours and the object's."""
    extra: float = 0.0
    """The cue that an engine built on `fused` may add, such as the network's score in `neural`."""


@dataclass(slots=True)
class Measurement:
    """A refined box, and the cues of it that the verifier does not compute itself."""

    refinement: Refinement
    response: float
    long_term_response: float
    extra_cue: float = 0.0


@dataclass(slots=True)
class Verification:
    """The quality of a box, and what the papers' models need in order to learn from it."""

    cues: Cues
    quality: float
    parts: PartMatch | None
    feature: Floats | None

    @property
    def visibility(self) -> float:
        return self.parts.visibility if self.parts else 1.0


class Verifier:
    """Verifies boxes against any object's `VerifierModel`, and updates that."""

    def __init__(self, options: VerifyOptions) -> None:
        self.options = options
        self._parts = PartCoder(options.PART_MODEL)
        self._samples = SampleCoder(options.SAMPLE_SET)
        by_name = options.cue_rules()
        self._rules: list[CueRule] = [by_name[name] for name in Cues._fields if name in by_name]

    def start(self, frame: Frame, box: Box, first: Measurement) -> VerifierModel:
        """The model of the object in `box`, of which `first` is the measurement."""
        model = VerifierModel(
            self._parts.start(frame, box) if self.options.parts_weight else None,
            self._samples.start(frame, box) if self.options.code_weight else None,
            np.ones(len(self._rules)),
        )
        cues = self.verify(frame, model, box, first).cues[: len(self._rules)]
        model.mean_cues = np.array(cues) * [rule.initial for rule in self._rules]
        return model

    def verify(
        self, frame: Frame, model: VerifierModel, box: Box, measured: Measurement
    ) -> Verification:
        options, refinement = self.options, measured.refinement
        parts = self._parts.evaluate(frame, model.parts, box) if model.parts else None
        feature, code, distractor = None, 1.0, 1.0
        if model.samples:
            feature, least = self._samples.describe(frame, box), options.least_distance
            samples, slots = model.samples, options.DISTRACTOR_SLOTS
            own, other = _cosines(feature, samples.expected, samples.atoms, slots)
            to_object, to_distractor = least + 1 - own, least + 1 - other
            code, distractor = -log(to_object), to_distractor / (to_distractor + to_object)
        cues = Cues(
            parts=parts.score if parts else 1.0,
            code=max(code, 0.0),
            distractor=max(distractor, 0.0),
            filter=max(measured.response, 0.0),
            long_term=max(measured.long_term_response, 0.0),
            template=max(refinement.long_term_similarity, 0.0),
            contrast=max(refinement.contrast, 0.0),
            histogram=refinement.histogram_similarity,
            extra=measured.extra_cue,
        )
        return Verification(cues, self.quality(model, cues), parts, feature)

    def quality(self, model: VerifierModel, cues: tuple[float, ...]) -> float:
        """The weighted mean of `cues`, each over its running mean. The last may be left out."""
        total = weights = 0.0
        cap, means = self.options.cue_cap, model.mean_cues.tolist()
        for (weight, slack, _), cue, mean in zip(self._rules, cues, means, strict=False):
            total += weight * min((cue + slack) / (mean + slack + 1e-9), cap)
            weights += weight
        return total / (weights or 1.0)

    def update_means(self, model: VerifierModel, cues: Cues, age: float, sure: bool) -> None:
        """Move the cues' running means toward `cues`: quickly at first, as in a plain mean."""
        options, pairs = self.options, zip(model.mean_cues.tolist(), cues, strict=False)
        rate = max(1 / (age + 1), options.mean_rate) * (1.0 if sure else options.unsure_mean_rate)
        model.mean_cues = np.array([mean + rate * (cue - mean) for mean, cue in pairs])

    def learn_parts(self, model: VerifierModel, verified: Verification) -> None:
        if model.parts and verified.parts:
            self._parts.learn(model.parts, verified.parts)

    def learn_code(self, model: VerifierModel, verified: Verification) -> None:
        if model.samples and verified.feature is not None:
            self._samples.learn(model.samples, verified.feature, self.options.DISTRACTOR_SLOTS)

    def learn_distractor(self, frame: Frame, model: VerifierModel, box: Box, count: int) -> None:
        """Keep what `box` shows as distractor number `count`, in place of an older one."""
        if model.samples:
            options, feature = self.options, self._samples.describe(frame, box)
            slot = options.SAMPLE_SET.samples - 1 - count % options.DISTRACTOR_SLOTS
            self._samples.replace(model.samples, slot, feature, on_object=False)


@kernel
def _cosines(feature: Floats, expected: Floats, atoms: Floats, last: int) -> tuple[float, float]:
    """The cosine of `feature` with the `expected` one, and its highest with the `last` atoms."""
    highest = -1.0
    for slot in range(len(atoms) - last, len(atoms)):
        highest = max(highest, float(dot(atoms[slot], feature)))
    return float(dot(expected, feature)), highest


def mean_cues(model: VerifierModel) -> Cues:
    """The running mean of each of the object's cues."""
    return Cues(*model.mean_cues.tolist())
