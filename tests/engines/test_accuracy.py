"""Gates on real clips. Each floor lies about 0.1 below what the engine scores there."""

from dataclasses import replace
from itertools import islice
from statistics import fmean

import pytest

from service.evaluation.datasets import find_clips
from service.evaluation.runs import run_clip

FRAMES = 200
ENGINES = "adasr", "parts", "fused", "neural"
FLOORS = {
    "Basketball": (0.55, 0.55, 0.65, 0.62),
    "Caviar1": (0.8, 0.8, 0.78, 0.74),
    "Jumping": (0.65, 0.52, 0.58, 0.58),
    "RedTeam": (0.6, 0.72, 0.68, 0.6),
    "vot14_ball": (0.68, 0.62, 0.72, 0.74),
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
    assert fmean(track.status == "tracking" for track in run.tracks) >= 0.8
