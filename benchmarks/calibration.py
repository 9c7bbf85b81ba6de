"""Fits the weights of `confidence` for `fused` or `neural`, on the tuning clips alone.

Each clip is tracked from several starts, forward and backward, so that there are failures enough to
learn from. Run it after a change to an engine, and put what it prints into that engine's options.
"""

import os
from functools import partial
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from benchmarks.clips import HELD_OUT, parser
from benchmarks.single import each_clip
from service.evaluation.datasets import AnnotatedClip, find_clips
from tracker_core import Box, Tracker
from tracker_core.engines.fused import engine as fused

LONGEST = 300
"""Frames in a run, so that a long clip does not outweigh the others."""


def examples(engine: str, clip: AnnotatedClip) -> np.ndarray:
    """A row for each frame reported as `tracking`: whether its box was right, then its signs."""
    pictures, rows = list(clip.pictures()), []
    count, interval = len(pictures), pictures[1].timestamp - pictures[0].timestamp
    forward = np.arange(count)
    for order in forward, forward[::-1], forward[count // 3 :], forward[2 * count // 3 :: -1]:
        stride = 1 + (len(order) > 2 * LONGEST)
        tracker = Tracker(engine=engine, fps=1 / (interval * stride))
        tracker.update(pictures[order[0]].image, [Box(*clip.truth[order[0]].tolist())])
        with patch.object(fused, "confidence", wraps=fused.confidence) as confidence:
            for frame in order[stride::stride][:LONGEST]:
                tracks = tracker.update(pictures[frame].image).tracks
                if tracks and tracks[0].status == "tracking":
                    right = tracks[0].box.overlap(Box(*clip.truth[frame].tolist())) > 0.5
                    rows.append([right, *list(confidence.call_args.args[1].values())[1:]])
    return np.array(rows)


def fit(clips: list[np.ndarray]) -> None:
    rows = np.concatenate(clips)
    right, signs = rows[:, 0] > 0, rows[:, 1:]
    groups = np.repeat(np.arange(len(clips)), [len(clip) for clip in clips])
    means, spreads = signs.mean(0), signs.std(0)
    scaled = (signs - means) / spreads
    # Neighbouring frames are nearly the same example, so the penalty is far above the usual.
    model = LogisticRegression(C=0.002)
    chances = cross_val_predict(
        model, scaled, right, groups=groups, cv=GroupKFold(10), method="predict_proba"
    )
    print(f"Area under ROC on clips left out of the fit: {roc_auc_score(right, chances[:, 1]):.3f}")
    near = abs(chances[:, 1] - 0.9) <= 0.05
    print(f"Of their boxes marked 0.85 to 0.95, {right[near].mean():.1%} are right")
    weights = model.fit(scaled, right).coef_[0] / spreads
    print(tuple(np.round([model.intercept_[0] - weights @ means, *weights], 2).tolist()))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("engine", choices=["fused", "neural"])
    given = arguments.parse_args()
    os.environ["KEEPSIGHT_MODEL_DIR"] = str(given.shared / "models")
    clips = [one for one in find_clips(given.shared / "data/single") if one.name not in HELD_OUT]
    fit(each_clip(partial(examples, given.engine), clips, given.jobs))


if __name__ == "__main__":
    main()
