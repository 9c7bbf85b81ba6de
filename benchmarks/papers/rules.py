"""Each rule as its paper states it, one at a time, against our default."""

from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import orjson

from benchmarks.clips import HELD_OUT
from benchmarks.single import each_clip, mean_auc
from benchmarks.tables import table
from service.evaluation.datasets import AnnotatedClip, find_clips
from service.evaluation.runs import Run, run_clip
from service.media.pictures import Picture
from tracker_core.engines.adasr.engine import AdasrEngine
from tracker_core.engines.adasr.options import AdasrOptions

FRAMES = 120
"""The length at which clips are cut, to keep the run short."""

DEFAULT = "Our defaults"
_SHARED = {
    "Position only, no scale": {"scale_rate": 0, "aspect_rate": 0},
    "No pull toward the prediction": {"pull": 0},
    "No share for the first frame": {"anchor": 0},
}
_ADASR = _SHARED | {
    "Choose by distance between codes alone (eq. 7)": {"code_weight": 1},
    "The whole box, not its core": {"core": 1},
    "Plain counts in HOGC": {
        "colour_weight": 0.5,
        "by_magnitude": False,
        "soft_bins": False,
        "square_root": False,
    },
    "Signed codes of any length (eq. 4)": {"signed": True, "most_nonzero": 40},
    "A rate for each coefficient (eq. 6)": {"code_rate_noise": 0.001},
    "Rebuild the sample set (step 4.2)": {"rebuild": True},
    "100 samples, most of them background": {"samples": 100, "object_share": 0.1},
}
_PARTS = _SHARED | {
    "The best patch's vote alone": {"voters": 1, "close_voters": 1},
    "Trivial templates I, without -I (eq. 3)": {"negative_trivial": False},
    "Grey patches of the box alone": {"tint": 0, "context": 1},
    "Votes that ignore contrast": {"contrast_weight": 0},
    "The text's exponential weight, not eq. 4": {"weight_rule": "exponential"},
    "Covered patches learn too": {"covered_below": 0},
}


def _together(rules: dict[str, dict]) -> dict:
    return {name: value for options in rules.values() for name, value in options.items()}


RULES = {
    "adasr": {
        DEFAULT: {},
        **_ADASR,
        "All of these": _together(_ADASR),
        "Eq. 7 over every candidate": {"code_weight": 1, "exhaustive": True},
    },
    "parts": {DEFAULT: {}, **_PARTS, "All of these": _together(_PARTS)},
}


def measure(shared: Path, jobs: int) -> dict[str, str]:
    clips = find_clips(shared / "data" / "single")
    results = each_clip(_runs, clips, jobs)
    header = ["Rule", "`engine_options`", "AUC", "Change", "Tuning", "Held out", "ms a frame"]
    tables = {}
    for engine, rules in RULES.items():
        default, rows = mean_auc(result[engine, DEFAULT] for result in results), []
        for rule, options in rules.items():
            runs = [result[engine, rule] for result in results]
            shown = " ".join(f"`{k}={orjson.dumps(v).decode()}`" for k, v in options.items())
            rows.append(
                [
                    rule,
                    "" if rule == "All of these" else shown,
                    mean_auc(runs),
                    f"{mean_auc(runs) - default:+.3f}" if options else "",
                    mean_auc(run for run in runs if run.name not in HELD_OUT),
                    mean_auc(run for run in runs if run.name in HELD_OUT),
                    f"{fmean(run.milliseconds for run in runs):.2f}",
                ]
            )
        tables[f"rules-{engine}"] = table(header, rows)
    changed = [frame for clip in each_clip(_changed_by_eq_7, clips, jobs) for frame in clip]
    share = f"Eq. 7 changes the winner in {fmean(changed):.1%} of these {len(changed):,} frames."
    return tables | {"eq-7": share}


def _excerpt(whole: AnnotatedClip) -> tuple[AnnotatedClip, list[Picture]]:
    clip = replace(whole, truth=whole.truth[:FRAMES])
    return clip, list(islice(clip.pictures(), FRAMES))


def _changed_by_eq_7(whole: AnnotatedClip) -> list[bool]:
    """For each search of `adasr`, whether it ends elsewhere when codes have no weight."""
    changed, locate, plain = [], AdasrEngine.locate, AdasrEngine(AdasrOptions(code_weight=0))

    def compare(engine: AdasrEngine, *search):
        sighting = locate(engine, *search)
        changed.append(sighting.box != locate(plain, *search).box)
        return sighting

    with patch.object(AdasrEngine, "locate", compare):
        run_clip(*_excerpt(whole), engine="adasr")
    return changed


def _runs(whole: AnnotatedClip) -> dict[tuple[str, str], Run]:
    clip, pictures = _excerpt(whole)
    return {
        (engine, rule): replace(
            run_clip(clip, pictures, engine=engine, engine_options=options), tracks=()
        )
        for engine, rules in RULES.items()
        for rule, options in rules.items()
    }
