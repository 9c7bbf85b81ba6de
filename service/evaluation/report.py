"""The scores of runs as JSON and as a table."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from service.evaluation.runs import Run
from tracker_core import metrics

_COLUMNS = {
    "frames": ("frames", "d"),
    "auc": ("AUC", ".3f"),
    "precision": ("precision", ".3f"),
    "der": ("DER", ".3f"),
    "centre_error": ("error px", ".1f"),
    "milliseconds": ("ms/frame", ".2f"),
}


def summarise(runs: Sequence[Run]) -> dict[str, Any]:
    """`overall` and each of `clips`, by name. Each clip counts once in the means."""
    return {"overall": _figures(runs), "clips": {run.name: _figures([run]) for run in runs}}


def as_text(engine: str, summary: Mapping[str, Any]) -> str:
    rows = [[engine, *(title for title, _ in _COLUMNS.values())]]
    for name, figures in [*summary["clips"].items(), ("overall", summary["overall"])]:
        shown = name if name.isprintable() else ascii(name)
        rows.append([shown, *(format(figures[key], form) for key, (_, form) in _COLUMNS.items())])
    width = max(len(row[0]) for row in rows)
    return "\n".join(row[0].ljust(width) + "".join(c.rjust(11) for c in row[1:]) for row in rows)


def _figures(runs: Sequence[Run]) -> dict[str, Any]:
    scores = metrics.average([run.scores for run in runs])
    return {
        "frames": sum(len(run.boxes) for run in runs),
        "auc": scores.auc,
        "precision": scores.precision,
        "der": scores.der,
        "centre_error": scores.centre_error,
        "milliseconds": fmean(run.milliseconds for run in runs),
        "success_curve": scores.success_curve.tolist(),
        "precision_curve": scores.precision_curve.tolist(),
    }
