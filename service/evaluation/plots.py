"""Success, precision and error-over-time plots."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from service.evaluation.runs import Run
from tracker_core import metrics

_CLIPS_A_PAGE = 48


def write_plots(folder: Path, engines: Mapping[str, Sequence[Run]]) -> None:
    """Write success.png, precision.png and errors.png, which errors-2.png and so on continue."""
    scores = {name: metrics.average([run.scores for run in runs]) for name, runs in engines.items()}
    success, precision = Figure(layout="constrained"), Figure(layout="constrained")
    above = success.add_subplot(title="Success [AUC]", xlabel="Overlap threshold")
    within = precision.add_subplot(
        title="Precision [at 20 px]", xlabel="Centre error threshold, px"
    )
    for name, one in scores.items():
        above.plot(metrics.OVERLAP_THRESHOLDS, one.success_curve, label=f"{name} [{one.auc:.3f}]")
        label = f"{name} [{one.precision:.3f}]"
        within.plot(metrics.ERROR_THRESHOLDS, one.precision_curve, label=label)
    for axes in above, within:
        axes.set(ylabel="Share of frames", ylim=(0, 1.02), xmargin=0)
        axes.grid(alpha=0.3)
        axes.legend()
    success.savefig(folder / "success.png")
    precision.savefig(folder / "precision.png")

    clips: dict[str, dict[str, Run]] = {}
    for engine, runs in engines.items():
        for run in runs:
            clips.setdefault(run.name, {})[engine] = run
    panels = list(clips.items())
    for page, first in enumerate(range(0, len(panels), _CLIPS_A_PAGE), 1):
        name = "errors.png" if page == 1 else f"errors-{page}.png"
        _errors(panels[first : first + _CLIPS_A_PAGE]).savefig(folder / name)


def _errors(panels: Sequence[tuple[str, Mapping[str, Run]]]) -> Figure:
    columns = min(math.ceil(math.sqrt(len(panels))), 6)
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(1 + 3.6 * columns, 1 + 2.2 * rows), layout="constrained")
    for index, (name, runs) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, index)
        axes.set_title(name, parse_math=False)
        for engine, run in runs.items():
            axes.plot(metrics.centre_errors(run.boxes, run.truth), linewidth=1, label=engine)
        axes.set_ylim(bottom=0)
    figure.axes[0].legend()
    figure.supxlabel("Frame")
    figure.supylabel("Centre error, px")
    return figure
