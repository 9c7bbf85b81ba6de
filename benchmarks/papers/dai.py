"""Dai et al., section 3: the centre error of the part-based model and of its rivals."""

from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks import peers
from benchmarks.papers.claims import claims_table, less_error
from benchmarks.single import SLOW_PEERS, each_clip, run_tracker
from benchmarks.tables import table
from service.evaluation.datasets import AnnotatedClip, find_clips
from service.evaluation.runs import run_clip
from tracker_core.metrics import Scores

CLIPS = "Caviar1", "David3", "FaceOcc1", "FaceOcc2"
ON_TARGET = 0.9
"""The precision at which a tracker counts as having kept its target."""

OURS = "`parts`"
VARIANTS = {
    OURS: {},
    "One whole-object template": {"grid": 1, "patch_size": 32},
    "No template update": {"replace_below": 0},
}


def measure(shared: Path, jobs: int) -> dict[str, str]:
    peers.python()
    clips = find_clips(shared / "data" / "single", CLIPS)
    results = each_clip(partial(_scores, shared), clips, jobs)
    scores = {name: [result[name] for result in results] for name in results[0]}
    errors = {
        name: {clip.name: one.centre_error for clip, one in zip(clips, row, strict=True)}
        for name, row in scores.items()
    }

    def beats(claim: str, rival: str):
        return less_error(claim, errors[OURS], errors[rival], ".1f")

    worst = min(one.precision for one in scores[OURS])
    kept = "yes" if worst >= ON_TARGET else "no"
    claims = [
        ("It keeps the target in all four clips", f"Lowest precision {worst:.2f}", kept),
        beats("Lower centre error than the L1 tracker's model", "One whole-object template"),
        beats("Updating templates lowers the error", "No template update"),
        beats("Lower error than MIL", SLOW_PEERS["mil"]),
        beats("Lower error than P-N learning (TLD)", SLOW_PEERS["tld"]),
    ]
    rows = [
        [
            name,
            *(f"{one.centre_error:.1f} ({one.precision:.2f})" for one in row),
            f"{fmean(errors[name].values()):.1f}",
        ]
        for name, row in scores.items()
    ]
    header = ["Centre error, px (precision)", *(clip.name for clip in clips), "Mean"]
    return {"dai-claims": claims_table(claims), "dai": table(header, rows)}


def _scores(shared: Path, clip: AnnotatedClip) -> dict[str, Scores]:
    pictures = list(clip.pictures())
    runs = {
        name: run_clip(clip, pictures, engine="parts", engine_options=options)
        for name, options in VARIANTS.items()
    }
    runs |= {title: run_tracker(name, clip, shared) for name, title in SLOW_PEERS.items()}
    return {name: run.scores for name, run in runs.items()}
