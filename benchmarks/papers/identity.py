"""Han et al., section 5.3: telling three people apart by each way of deciding identity."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.multi.ours import from_detections
from benchmarks.multi.sequences import WITH_DETECTIONS, Sequence
from benchmarks.papers.claims import claims_table
from benchmarks.scenes import scores_table
from benchmarks.tables import table
from tracker_core import Box, warm_up
from tracker_core.appearance.classifiers import AdasraGalleries, SrcGalleries
from tracker_core.appearance.gallery import CombinedGalleries
from tracker_core.appearance.options import ClassifierOptions, CombinedOptions
from tracker_core.appearance.protocol import Appearance
from tracker_core.frame import Frame

FEW, MANY = 50, 100
CLASSES = 3
START_EVERY, LENGTH, TEST_EVERY = 20, 40, 5
"""In frames: between the starts of trials, of a trial, and between its tests."""
REPLACE_EVERY = 20
"""The paper's frames between two replacements of a sample."""
NOISE = 0.01
"""The lead that a claim needs to hold."""
SRC, ADASRA = "`src` (eq. 10)", "`adasra` (eq. 9)"


def _classifier(kind: type, samples: int, pooled: bool = False) -> Appearance:
    changes = {"samples": samples, "replace_every": REPLACE_EVERY // TEST_EVERY}
    sample_set = ClassifierOptions().sample_set.model_copy(update=changes)
    return kind(ClassifierOptions(sample_set=sample_set, pooled=pooled))


def _combined(**changes: float) -> Appearance:
    """With no cap on the cosine's evidence, since motion cannot break a tie here."""
    return CombinedGalleries(CombinedOptions(most_gain=100, most_loss=100, **changes))


METHODS: dict[tuple[str, int], Callable[[], Appearance]] = {
    (name, samples): partial(_classifier, kind, samples, pooled)
    for samples in (FEW, MANY)
    for name, kind, pooled in (
        (SRC, SrcGalleries, False),
        (ADASRA, AdasraGalleries, False),
        ("`adasra` on each person's summed coefficients", AdasraGalleries, True),
    )
} | {("Cosine distance alone", 16): partial(_combined, contenders=1), ("`combined`", 16): _combined}


class Trial:
    """Classifies true boxes. It learns from the true identity, so errors do not compound."""

    def __init__(self, frame: Frame, boxes: list[Box], appearance: Appearance) -> None:
        self._appearance = appearance
        for person, box in enumerate(boxes):
            appearance.learn(person, frame, box, appearance.describe(frame, box))

    def test(self, frame: Frame, boxes: list[Box]) -> list[bool]:
        """Whether each person is named rightly, when motion makes all of them equally likely."""
        appearance, people = self._appearance, range(len(boxes))
        features = np.array([appearance.describe(frame, box) for box in boxes])
        scores = appearance.rescore(people, features, np.full((len(boxes), len(boxes)), 10.0))
        for person in people:
            appearance.learn(person, frame, boxes[person], features[person])
        return (scores.argmax(axis=0) == people).tolist()


def measure(shared: Path, _jobs: int) -> dict[str, str]:
    folders = sorted((shared / "data" / "multi").iterdir())
    clips = {folder.name: right for folder in folders if (right := _tests(Sequence(folder)))}
    shares = {method: [fmean(right[method]) for right in clips.values()] for method in METHODS}
    rows = [[*method, *values, fmean(values)] for method, values in shares.items()]
    rows.append(["Tests", "", *(len(right[SRC, FEW]) for right in clips.values()), ""])

    def above(claim: str, method: tuple[str, int], other: tuple[str, int]):
        first, second = fmean(shares[method]), fmean(shares[other])
        return claim, f"{first:.3f} against {second:.3f}", "yes" if first > second + NOISE else "no"

    claims = [above(f"AdaSRA beats SRC at {n} samples", (ADASRA, n), (SRC, n)) for n in (FEW, MANY)]
    claims.append(above("SRC gains from more samples", (SRC, MANY), (SRC, FEW)))
    return {
        "identity-sessions": _sessions(shared),
        "identity-claims": claims_table(claims),
        "identity": table(["Share named rightly", "Samples a class", *clips, "Mean"], rows),
    }


def _sessions(shared: Path) -> str:
    """Whole sessions on public detections, under each value of the setting `identity`."""
    warm_up()
    clips = [Sequence(shared / "data" / "multi" / name) for name in WITH_DETECTIONS]
    results = {}
    for identity in "combined", "adasra", "src":
        runs = (from_detections(clip, identity=identity) for clip in clips)
        results[f"`{identity}`"] = [(run.clip, run.rows, run.seconds) for run in runs]
    return scores_table(results)


def _tests(sequence: Sequence) -> dict[tuple[str, int], list[bool]]:
    right, trials = defaultdict(list), []
    for now, image in enumerate(sequence.images()):
        if now % TEST_EVERY:
            continue
        frame = Frame(np.ascontiguousarray(image))
        trials = [trial for trial in trials if now - trial[0] <= LENGTH]
        for _, paths, method, trial in trials:
            right[method] += trial.test(frame, [path[now] for path in paths])
        if now % START_EVERY == 0:
            span = range(now, now + LENGTH + 1)
            present = [path for path in sequence.paths.values() if all(at in path for at in span)]
            for first in range(0, len(present) - CLASSES + 1, CLASSES):
                paths = present[first : first + CLASSES]
                boxes = [path[now] for path in paths]
                trials += [
                    (now, paths, method, Trial(frame, boxes, create()))
                    for method, create in METHODS.items()
                ]
    return right
