"""Judging a box: the papers' two models, beside the filters, templates and colours.

Each gives a cue, which is compared with what the object usually gives. The part model also says
what is in view. The AdaSR sample set holds look-alikes, so their codes differ from the object's.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from math import log

import numpy as np

from tracker_core.arrays import Arrays, Floats
from tracker_core.engines.adasr.model import SampleModel
from tracker_core.engines.adasr.options import SampleOptions
from tracker_core.engines.adasr.samples import atoms
from tracker_core.engines.fused.options import JuryOptions
from tracker_core.engines.parts.model import PartModel, Verdict
from tracker_core.engines.parts.options import PatchOptions
from tracker_core.frame import Frame
from tracker_core.values import Box

_PARTS = PatchOptions(
    grid=3, patch_size=12, context=1.0, templates=6, penalty=0.1, rounds=1, voters=6,
    weight_rate=0.1, replace_below=0.9, replace_every=9, covered_below=0.45, tint=1.2,
    contrast_weight=1.0, usual_ceiling=0.7,
)  # fmt: skip
_SAMPLES = SampleOptions(
    samples=48, object_share=0.3, tolerance=0.1, most_nonzero=6, replace_every=5, code_noise=1e-2,
    colour_weight=0.3,
)  # fmt: skip
_LEAST_GAP = 0.02
_LOOK_ALIKES = 12
"""The last so many samples give way to look-alikes, in turn."""


@dataclass(frozen=True, slots=True)
class Cue:
    weight: float
    slack: float
    """Added to the cue and to its usual value, so that a cue which is usually faint says little."""
    kept: float
    """The share of its value on the first frame that it is expected to have on the next."""


@dataclass(frozen=True, slots=True)
class Judgement:
    values: list[float]
    ratios: list[float]
    """Each cue over its usual value."""
    quality: float
    verdict: Verdict | None
    feature: Floats | None

    @property
    def visibility(self) -> float:
        return self.verdict.visibility if self.verdict else 1.0


class Jury:
    """Works on the array `usual_cues`, and on those of the papers' models."""

    def __init__(self, options: JuryOptions, more: Iterable[Cue]) -> None:
        self.options = options
        self._parts = PartModel(_PARTS) if options.parts_vote else None
        self._samples = SampleModel(_SAMPLES) if options.code_vote else None
        self.cues = [
            Cue(options.parts_vote, 0.05, 0.7),
            Cue(options.code_vote, 0.0, 0.8),
            Cue(options.look_alike_vote, 0.0, 0.85),
            Cue(options.filter_vote, 0.02, 0.7),
            Cue(options.lasting_vote, 0.02, 0.7),
            Cue(options.template_vote, 0.02, 0.75),
            Cue(options.colour_vote, 0.1, 0.9),
            Cue(options.kinship_vote, 0.0, 0.93),
            *more,
        ]
        self._weight = sum(cue.weight for cue in self.cues) or 1.0

    def start(self, frame: Frame, model: Arrays, box: Box, values: list[float]) -> None:
        """`values` are the cues of the first frame, from the filter's on."""
        for paper in self._parts, self._samples:
            model.update(paper.start(frame, box) if paper else {})
        model["usual_cues"] = np.ones(len(self.cues))
        first = self.judge(frame, model, box, values).values
        model["usual_cues"] = np.array(first) * [cue.kept for cue in self.cues]

    def judge(self, frame: Frame, model: Arrays, box: Box, values: list[float]) -> Judgement:
        verdict = self._parts.judge(frame, model, box) if self._parts else None
        feature, closeness, lead = None, 1.0, 1.0
        if self._samples:
            feature = self._samples.describe(frame, box)
            gap = _LEAST_GAP + 1 - float(feature @ self._samples.expected(model))
            other = _LEAST_GAP + 1 - float((atoms(model)[-_LOOK_ALIKES:] @ feature).max())
            closeness, lead = -log(gap), other / (other + gap)
        values = [verdict.score if verdict else 1.0, closeness, lead, *values]
        values = [max(value, 0.0) for value in values]
        ratios, quality, best = [], 0.0, self.options.best_cue
        for cue, value, usual in zip(self.cues, values, model["usual_cues"].tolist(), strict=True):
            ratios.append(min((value + cue.slack) / (usual + cue.slack + 1e-9), best))
            quality += cue.weight * ratios[-1]
        return Judgement(values, ratios, quality / self._weight, verdict, feature)

    def usual_response(self, model: Arrays) -> float:
        """The response that the object usually gets from the filter."""
        return float(model["usual_cues"][3]) + 1e-9

    def usual_lasting(self, model: Arrays) -> float:
        """The response that the object usually gets from the lasting filter."""
        return float(model["usual_cues"][4])

    def habituate(self, model: Arrays, judgement: Judgement, age: float, sure: bool) -> None:
        """Move what is usual toward this judgement: quickly at first, as in a plain mean."""
        usual, rate = model["usual_cues"], 1.0 if sure else self.options.unsure_habit
        usual += rate * max(1 / (age + 1), self.options.usual_rate) * (judgement.values - usual)

    def learn_parts(self, model: Arrays, judgement: Judgement) -> None:
        if self._parts and judgement.verdict:
            self._parts.learn(model, judgement.verdict)

    def learn_code(self, model: Arrays, judgement: Judgement) -> None:
        if self._samples and judgement.feature is not None:
            self._samples.learn(model, self._samples.judge(model, judgement.feature))

    def learn_look_alike(self, frame: Frame, model: Arrays, box: Box, turn: int) -> None:
        """`box` looks like the object to the filter, but is not."""
        if self._samples:
            slot = _SAMPLES.samples - 1 - turn % _LOOK_ALIKES
            self._samples.replace(model, slot, self._samples.describe(frame, box), on_object=False)
