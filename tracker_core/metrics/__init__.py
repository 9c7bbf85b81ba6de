"""How well boxes match the ground truth: success, precision, centre error and DER."""

from tracker_core.metrics.single import (
    ERROR_THRESHOLDS,
    OVERLAP_THRESHOLDS,
    Scores,
    average,
    centre_errors,
    overlaps,
    relative_errors,
    score,
)

__all__ = [
    "ERROR_THRESHOLDS",
    "OVERLAP_THRESHOLDS",
    "Scores",
    "average",
    "centre_errors",
    "overlaps",
    "relative_errors",
    "score",
]
