"""The chance that a candidate's box is right, as a logistic model."""

from collections.abc import Sequence
from math import log, log1p, tanh
from operator import mul

from tracker_core.engines.fused.candidates import Candidate
from tracker_core.engines.fused.filter import Peak
from tracker_core.engines.fused.options import ConfidenceOptions
from tracker_core.engines.fused.search_state import SearchState


def predictors(
    options: ConfidenceOptions, candidate: Candidate, second: Peak | None, state: SearchState
) -> dict[str, float]:
    """What confidence is computed from, in the order of `confidence_weights`."""
    refinement, box, best = candidate.refinement, candidate.box, max(candidate.peak.score, 1e-6)
    return {
        "intercept": 1.0,
        "quality": candidate.quality,
        "first_similarity": refinement.first_similarity,
        "long_term_similarity": refinement.long_term_similarity,
        "blob_contrast": refinement.contrast,
        "disagreement": refinement.disagreement,
        "shape_change": min(refinement.shape_change, 1.0),
        "second_peak": min(second.score / best, 1.0) if second else 0.5,
        "size": log(min(box.width, box.height, options.size_cap)),
        "age": log1p(min(state.age, options.age_cap)),
        "doubt": log1p(state.doubt),
        "mean_first_similarity": state.first_similarity,
        "mean_disagreement": state.disagreement,
        **candidate.verification.cues._asdict(),
        "distractor_quality": state.distractor,
    }


def confidence(weights: Sequence[float], predictors: dict[str, float]) -> float:
    """The chance that the box overlaps the true one by more than half."""
    return _logistic(sum(map(mul, weights, predictors.values(), strict=False)))


def match(options: ConfidenceOptions, quality: float) -> float:
    """A quality on the scale of `Sighting.match`, from 0 to 1."""
    return _logistic(options.match_steepness * (quality - options.even_quality))


def _logistic(odds: float) -> float:
    return (1 + tanh(odds / 2)) / 2
