"""Accuracy gates on real clips, a few points below what was measured."""

from collections import Counter
from itertools import islice

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from benchmarks.multi import ours
from benchmarks.multi.sequences import PETS, Sequence


def idf1(run, frames):
    """Ristani et al.'s share of boxes that are on their track's one person."""
    paths = list(run.clip.paths.values())
    hits = Counter(
        (who, track)
        for frame, track, *box in run.rows
        for who, path in enumerate(paths)
        if frame in path and path[frame].overlap(ours.Box(*box)) >= 0.5
    )
    table = np.zeros(np.max(list(hits), axis=0) + 1)
    table[tuple(zip(*hits, strict=True))] = list(hits.values())
    true = sum(frame < frames for path in paths for frame in path)
    return 200 * table[linear_sum_assignment(table, maximize=True)].sum() / (true + len(run.rows))


def opening(shared, name, frames):
    clip = Sequence(shared / "data" / "multi" / name)
    images = list(islice(clip.images(), frames))
    clip.images = lambda: images
    return clip


@pytest.mark.parametrize(
    ("every", "pixels", "least"), [(1, True, 74), (1, False, 62), (5, True, 66)]
)
def test_detections(shared, every, pixels, least):
    clip = opening(shared, "TUD-Campus", 71)
    assert idf1(ours.from_detections(clip, every, pixels), 71) > least


@pytest.mark.parametrize(("run", "least"), [(ours.from_motion, 74), (ours.from_first_boxes, 58)])
def test_no_detections(shared, run, least):
    assert idf1(run(opening(shared, PETS, 130)), 130) > least


def test_crossings_match_those_of_the_true_paths(shared):
    clip = Sequence(shared / "data" / "multi" / PETS)
    counted = ours.from_detections(clip, pixels=False, lines=ours.LINES).crossings
    truth = ours.true_crossings(clip)
    assert ours.matched(counted, truth) > 0.9 * max(len(counted), len(truth)) > 50


def test_people_who_pass_behind_others_keep_their_ids(shared):
    run = ours.from_detections(opening(shared, "TUD-Campus", 71))
    assert len(run.labels) <= len(run.clip.paths) == 8
    # The fourth is wholly hidden for a second, and the second for half of one.
    for who in 2, 4:
        path = run.clip.paths[who]
        ends = min(path), max(path) - 3
        ids = {t for f, t, *box in run.rows if f in ends and path[f].overlap(ours.Box(*box)) > 0.5}
        assert len(ids) == 1
