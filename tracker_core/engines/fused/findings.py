"""What a closer look at a lead gives, and the chance that its box is right."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log, log1p, tanh

from tracker_core.engines.fused.bearings import Bearings
from tracker_core.engines.fused.filters import Lead
from tracker_core.engines.fused.jury import Judgement
from tracker_core.engines.fused.shape import Fit

_EVEN_QUALITY, _STEEPNESS = 0.65, 10.0
_LONG = 300
"""Frames after which a track's age says no more."""


@dataclass(frozen=True, slots=True)
class Finding:
    lead: Lead
    fit: Fit
    judgement: Judgement

    @property
    def quality(self) -> float:
        return self.judgement.quality

    @property
    def match(self) -> float:
        return _logistic(_STEEPNESS * (self.quality - _EVEN_QUALITY))


def signs(finding: Finding, rival: Lead | None, bearings: Bearings) -> list[float]:
    """What confidence is made of: the look of this box, and how the track has gone so far."""
    fit = finding.fit
    return [
        1.0,
        finding.quality,
        fit.first_likeness,
        fit.lasting_likeness,
        fit.contrast,
        fit.strain,
        min(fit.drift, 1.0),
        min(rival.merit / max(finding.lead.merit, 1e-6), 1.0) if rival else 0.5,
        log(min(fit.box.width, fit.box.height, 50.0)),
        log1p(min(bearings.age, _LONG)),
        log1p(bearings.scars),
        bearings.first_likeness,
        bearings.strain,
        *finding.judgement.values,
    ]


def confidence(weights: Sequence[float], signs: Sequence[float]) -> float:
    """A logistic model of the chance that the box overlaps the true one by more than half."""
    return _logistic(sum(weight * sign for weight, sign in zip(weights, signs, strict=False)))


def _logistic(odds: float) -> float:
    return (1 + tanh(odds / 2)) / 2
