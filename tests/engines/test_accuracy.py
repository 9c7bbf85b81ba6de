"""Gates on real clips. Each floor lies at most 0.03 below what the engine scores there."""

from dataclasses import replace
from itertools import islice
from statistics import fmean

import pytest

from service.evaluation.datasets import find_clips
from service.evaluation.runs import run_clip

FRAMES = 200
ENGINES = "adasr", "parts", "fused", "neural"
FLOORS = {
    "Basketball": (0.66, 0.58, 0.79, 0.73),
    "Caviar1": (0.87, 0.88, 0.89, 0.88),
    "Jumping": (0.73, 0.60, 0.67, 0.68),
    "RedTeam": (0.68, 0.79, 0.79, 0.79),
    "vot14_ball": (0.76, 0.66, 0.82, 0.83),
}
"""The least AUC of each engine."""


@pytest.fixture(scope="module", params=FLOORS)
def excerpt(request, shared):
    [clip] = find_clips(shared / "data" / "single", [request.param])
    return replace(clip, truth=clip.truth[:FRAMES]), list(islice(clip.pictures(), FRAMES))


@pytest.mark.parametrize("engine", ENGINES)
def test_follows_a_real_object(engine, excerpt, shared, monkeypatch):
    monkeypatch.setenv("KEEPSIGHT_MODEL_DIR", str(shared / "models"))
    clip, pictures = excerpt
    run = run_clip(clip, pictures, engine=engine)
    assert run.scores.auc >= FLOORS[clip.name][ENGINES.index(engine)]
    assert fmean(track.status == "tracking" for track in run.tracks) >= 0.88
