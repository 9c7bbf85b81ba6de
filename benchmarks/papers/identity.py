"""Han et al., section 5.3: telling three people apart by AdaSRA and by SRC."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.multi.sequences import Sequence
from benchmarks.papers.claims import claims_table
from benchmarks.tables import table
from tracker_core import Box, warm_up
from tracker_core.engines.adasr.options import SampleOptions
from tracker_core.engines.adasr.samples import atoms, draw_samples, put_sample, random_slot
from tracker_core.features.hogc import hogc
from tracker_core.frame import Frame
from tracker_core.identity.adasra import CommonSet
from tracker_core.numeric import kalman

SAMPLES = 50, 100
CLASSES = 3
START_EVERY, LENGTH, TEST_EVERY = 20, 40, 5
"""In frames: between the starts of trials, of a trial, and between its tests."""
CODE_NOISE = 0.1
"""How far a reference code wanders between two tests, as a share of a measured code's variance."""
METHODS = "SRC (eq. 10)", "AdaSRA (eq. 9)", "AdaSRA on each person's summed coefficients"


class Trial:
    """Algorithm 2 on true boxes. It learns from the true identity, so errors do not compound."""

    def __init__(self, frame: Frame, boxes: list[Box], samples: int) -> None:
        self._options = SampleOptions(samples=samples)
        self._models = [draw_samples(frame, box, self._options) for box in boxes]
        self._common = CommonSet([atoms(model) for model in self._models])
        codes = [self._common.encode(atoms(model)[0]) for model in self._models]
        self._filters = [kalman.start(code, 1.0, 0.0) for code in codes]

    def test(self, frame: Frame, boxes: list[Box], age: int) -> list[list[bool]]:
        """For each person, whether each of `METHODS` names them."""
        common, references = self._common, np.array([state[0] for state, _ in self._filters])
        features, right = [hogc(frame, box, self._options) for box in boxes], []
        for person, feature in enumerate(features):
            code = common.encode(feature)
            costs = (
                common.residuals(code, feature),
                common.distances(code, references),
                common.distances(code, references, pooled=True),
            )
            right.append([cost.argmin() == person for cost in costs])
            kalman.predict(*self._filters[person], 1.0, CODE_NOISE, 0.0)
            kalman.correct(*self._filters[person], code, 1.0)
        if age % self._options.replace_every == 0:
            self._replace_samples(features, age)
        return right

    def _replace_samples(self, features: list[np.ndarray], draw: int) -> None:
        before = np.concatenate([atoms(model) for model in self._models])
        for model, feature in zip(self._models, features, strict=True):
            put_sample(model, random_slot(model, draw), feature, on_object=True)
        self._common = CommonSet([atoms(model) for model in self._models])
        for state, _ in self._filters:
            look = state[0].astype(np.float32) @ before
            state[0] = self._common.encode(look / np.linalg.norm(look))


def measure(shared: Path, _jobs: int) -> dict[str, str]:
    warm_up()
    folders = sorted((shared / "data" / "multi").iterdir())
    clips = {folder.name: right for folder in folders if (right := _tests(Sequence(folder)))}
    rows, means = [], {}
    for samples in SAMPLES:
        for index, method in enumerate(METHODS):
            shares = [float(np.mean(right[samples], axis=0)[index]) for right in clips.values()]
            means[samples, index] = fmean(shares)
            rows.append([method, samples, *shares, fmean(shares)])
    rows.append(["Tests", "", *(len(right[SAMPLES[0]]) for right in clips.values()), ""])

    def above(claim: str, first: float, second: float):
        return claim, f"{first:.3f} against {second:.3f}", "yes" if first > second else "no"

    few, many = SAMPLES
    claims = [above(f"AdaSRA beats SRC at {n} samples", means[n, 1], means[n, 0]) for n in SAMPLES]
    claims.append(above("SRC gains from more samples", means[many, 0], means[few, 0]))
    return {
        "identity-claims": claims_table(claims),
        "identity": table(["Share named rightly", "Samples a class", *clips, "Mean"], rows),
    }


def _tests(sequence: Sequence) -> dict[int, list[list[bool]]]:
    right, trials = defaultdict(list), []
    for now, image in enumerate(sequence.images()):
        if now % TEST_EVERY:
            continue
        frame = Frame(np.ascontiguousarray(image))
        trials = [trial for trial in trials if now - trial[0] <= LENGTH]
        for start, paths, samples, trial in trials:
            right[samples] += trial.test(frame, [path[now] for path in paths], now - start)
        if now % START_EVERY == 0:
            span = range(now, now + LENGTH + 1)
            present = [path for path in sequence.paths.values() if all(at in path for at in span)]
            for first in range(0, len(present) - CLASSES + 1, CLASSES):
                paths = present[first : first + CLASSES]
                boxes = [path[now] for path in paths]
                trials += [(now, paths, n, Trial(frame, boxes, n)) for n in SAMPLES]
    return right
