"""Fits the weights of `confidence` for `fused` or `neural`, on the tuning clips alone.

Each clip is tracked from several starts, forward and backward, so that there are failures enough to
learn from. People who leave the multi-object clips add look-alikes. `benchmarks.tuning` runs it.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from benchmarks import exits
from benchmarks.multi.sequences import Sequence
from benchmarks.single import each_clip
from service.evaluation.datasets import AnnotatedClip
from tracker_core import Box, Tracker
from tracker_core.engines.fused import engine as fused

LONGEST = {"fused": 300, "neural": 120}
"""Frames in a run, so that a long clip does not outweigh the others. `neural` costs far more."""
HALVED_ABOVE = 600
"""A run over more frames than this takes every second one."""
AFTER_EXIT = 60
"""Frames for which a track is watched after its person has left."""
NEVER_GIVE_UP = {"give_up_below": 0}
"""Giving up depends on confidence, so it would hide the examples that the fit needs most."""


@contextmanager
def _predictors() -> Iterator[list[float]]:
    """A list that takes the predictors of each new confidence, but for the intercept.

    A frame that the filter alone follows has none, so its reader clears it after each frame.
    """
    latest: list[float] = []
    confidence = fused.confidence

    def noting(weights: list[float], predictors: dict[str, float]) -> float:
        latest[:] = list(predictors.values())[1:]
        return confidence(weights, predictors)

    with patch.object(fused, "confidence", noting):
        yield latest


def examples(settings: dict, clip: AnnotatedClip) -> np.ndarray:
    """A row for each frame reported as `tracking`: whether its box was right, then predictors."""
    pictures, rows = list(clip.pictures()), []
    count, interval = len(pictures), pictures[1].timestamp - pictures[0].timestamp
    forward = np.arange(count)
    for order in forward, forward[::-1], forward[count // 3 :], forward[2 * count // 3 :: -1]:
        stride = 1 + (len(order) > HALVED_ABOVE)
        tracker = Tracker(**settings, fps=1 / (interval * stride))
        tracker.update(pictures[order[0]].image, [Box(*clip.truth[order[0]].tolist())])
        with _predictors() as latest:
            for frame in order[stride::stride][: LONGEST[settings["engine"]]]:
                tracks = tracker.update(pictures[frame].image).tracks
                if latest and tracks and tracks[0].status == "tracking":
                    right = tracks[0].box.overlap(Box(*clip.truth[frame].tolist())) > 0.5
                    rows.append([right, *latest])
                latest.clear()
    return np.array(rows)


def exit_examples(settings: dict, folder: Path) -> list[np.ndarray]:
    """The rows of `examples` for each person who leaves a multi-object clip, and for after."""
    clip, rows = Sequence(folder), defaultdict(list)
    cases = [replace(one, stop=min(one.stop, one.last + AFTER_EXIT)) for one in exits.exits(clip)]
    with _predictors() as latest:
        for case, frame, track in exits.follow(clip, cases, clip.images(), **settings):
            unlabelled = case.last < frame <= case.last + exits.LEAVING * clip.fps
            if latest and track and track.status == "tracking" and not unlabelled:
                truth = clip.paths[case.person].get(frame)
                rows[case.person].append([bool(truth and track.box.overlap(truth) > 0.5), *latest])
            latest.clear()
    return [np.array(one) for one in rows.values()]


def fit(clips: list[np.ndarray]) -> None:
    rows = np.concatenate(clips)
    right, predictors = rows[:, 0] > 0, rows[:, 1:]
    groups = np.repeat(np.arange(len(clips)), [len(clip) for clip in clips])
    means, spreads = predictors.mean(0), predictors.std(0) + 1e-9
    scaled = (predictors - means) / spreads
    # Neighbouring frames are nearly the same example, so the penalty is far above the usual.
    model = LogisticRegression(alpha=500)
    chances = cross_val_predict(
        model, scaled, right, groups=groups, cv=GroupKFold(10), method="predict_proba"
    )
    print(f"Area under ROC on clips left out of the fit: {roc_auc_score(right, chances[:, 1]):.3f}")
    near = abs(chances[:, 1] - 0.9) <= 0.05
    print(f"Of their boxes marked 0.85 to 0.95, {right[near].mean():.1%} are right")
    weights = model.fit(scaled, right).coef_[0] / spreads
    print(tuple(np.round([model.intercept_[0] - weights @ means, *weights], 2).tolist()))


def calibrate(
    engine: str, options: dict, clips: list[AnnotatedClip], shared: Path, jobs: int
) -> None:
    """Print the `confidence_weights` for an engine with these options, and how well they do."""
    settings = {"engine": engine, "engine_options": options | NEVER_GIVE_UP}
    groups = each_clip(partial(examples, settings), clips, jobs)
    folders = [shared / "data/multi" / name for name in exits.TUNING]
    for people in each_clip(partial(exit_examples, settings), folders, jobs):
        groups += people
    fit(groups)
