"""Whether `fused` and `neural` know when they are right, and what each of their parts adds.

Each clip is tracked as it is, and then with the object absent for two seconds: once with another
clip in place of the whole picture, and once behind an occluder. Last, another clip's object passes
in front of it. People who walk out of the multi-object clips give real absences, with look-alikes.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks import exits
from benchmarks.clips import HELD_OUT, parser
from benchmarks.single import ENGINES, each_clip
from benchmarks.tables import publish, table
from service.evaluation.datasets import AnnotatedClip, find_clips
from service.evaluation.runs import Run, run_clip
from service.media.pictures import Picture
from tracker_core import Box, Tracker, metrics

ABSENT, RETURN = 2.0, 1.0
"""Seconds for which the object is gone, and within which it must be found again."""
LATEST_START, EARLIEST_START = 100, 15
"""An absence starts in the middle of what the clip leaves, but between these frames."""
MARGIN = 0.15
"""The occluder covers the object's whole path, and this share of its size all round."""
PASSING, UNCOVERED = 4.0, 0.3
"""The seconds that a passer-by takes to cross the object, and the share that it never covers."""
TABLES = "exits", "honesty", "ablation"
KINDS = "splice", "occluder"
IDENTITY_LIMITS = "far_identity", "return_identity", "leap_identity", "leaving_identity"
VARIANTS = {
    "`fused`": ("fused", {}),
    "`neural`": ("neural", {}),
    "`fused` without the part model": ("fused", {"parts_weight": 0}),
    "`fused` without the AdaSR code": ("fused", {"code_weight": 0, "distractor_weight": 0}),
    "`fused` without rotation": ("fused", {"rotation_step": 0}),
    "`fused` without giving up": ("fused", {"give_up_below": 0}),
    "`fused` without the identity score": ("fused", dict.fromkeys(IDENTITY_LIMITS, -2)),
    "`fused` without re-detection": ("fused", {"peak_above": 2}),
}


@dataclass(frozen=True)
class Absence:
    kind: str
    silent: float
    """The share of its frames that were not reported as `tracking`."""
    recovered: bool


@dataclass(frozen=True)
class Outcome:
    run: Run
    absences: list[Absence]
    passed: float
    """The AUC while a passer-by crosses it."""
    state_bytes: int


def _tracking(run: Run) -> np.ndarray:
    return np.array([bool(track and track.status == "tracking") for track in run.tracks])


def _hidden(
    pictures: list[Picture], truth: np.ndarray, gap: range, kind: str, other: AnnotatedClip
) -> Iterator[Picture]:
    height, width, _ = pictures[0].image.shape
    path = truth[gap.start : gap.stop]
    margin = MARGIN * path[:, 2:].mean(0)
    left, top = np.maximum(path[:, :2].min(0) - margin, 0).astype(int)
    right, bottom = ((path[:, :2] + path[:, 2:]).max(0) + margin).astype(int)
    yield from pictures[: gap.start]
    foreign = cycle(islice(other.pictures(), len(gap) if kind == "splice" else 1))
    for picture, stranger in zip(pictures[gap.start : gap.stop], foreign, strict=False):
        image = cover = cv2.resize(stranger.image, (width, height))
        if kind == "occluder":
            image = picture.image.copy()
            image[top:bottom, left:right] = cover[top:bottom, left:right]
        yield picture._replace(image=image)
    yield from pictures[gap.stop :]


def _absence(clip: AnnotatedClip, pictures: list[Picture], kind: str, other, settings):
    """None if the clip is too short."""
    fps = (len(pictures) - 1) / (pictures[-1].timestamp - pictures[0].timestamp)
    gone, after = round(ABSENT * fps), round(RETURN * fps)
    room = len(pictures) - gone - after
    if room < EARLIEST_START:
        return None
    start = min(max(room // 2, EARLIEST_START), LATEST_START)
    gap, end = range(start, start + gone), start + gone + after
    short = replace(clip, truth=clip.truth[:end])
    run = run_clip(short, _hidden(pictures[:end], short.truth, gap, kind, other), **settings)
    tracking = _tracking(run)
    right = tracking & (metrics.overlaps(run.boxes, run.truth) > 0.5)
    return Absence(kind, 1 - tracking[gap.start : gap.stop].mean(), right[gap.stop :].any())


def _passed(clip: AnnotatedClip, pictures: list[Picture], other: AnnotatedClip, settings) -> float:
    x, y, width, height = np.maximum(other.truth[0], 0).astype(int)
    passer = next(iter(other.pictures())).image[y : y + height, x : x + width]
    start = pictures[EARLIEST_START].timestamp
    shown = [picture for picture in pictures if picture.timestamp <= start + PASSING]
    seconds = shown[-1].timestamp - start

    def crossed(picture: Picture, box: np.ndarray) -> Picture:
        (x, y, width, height), image = box, picture.image.copy()
        if picture.timestamp >= start:
            left = x + width * (2.4 * (picture.timestamp - start) / seconds - 1.2)
            across, down = width / passer.shape[1], height / passer.shape[0]
            place = np.array([[across, 0, left], [0, down, y + UNCOVERED * height]])
            size = image.shape[1::-1]
            cv2.warpAffine(passer, place, size, image, borderMode=cv2.BORDER_TRANSPARENT)
        return picture._replace(image=image)

    short = replace(clip, truth=clip.truth[: len(shown)])
    return run_clip(short, map(crossed, shown, short.truth, strict=False), **settings).scores.auc


def _state_bytes(clip: AnnotatedClip, picture: Picture, settings) -> int:
    tracker = Tracker(**settings)
    tracker.update(picture.image, [Box(*clip.truth[0].tolist())])
    whole = len(tracker.to_bytes())
    tracker.end_track(1)
    return whole - len(tracker.to_bytes())


def measure(names: list[str], clips: list[AnnotatedClip], clip: AnnotatedClip) -> list[Outcome]:
    pictures, outcomes = list(clip.pictures()), []
    other = clips[([one.name for one in clips].index(clip.name) + 7) % len(clips)]
    for name in names:
        settings = dict(zip(("engine", "engine_options"), VARIANTS[name], strict=True))
        absences = [_absence(clip, pictures, kind, other, settings) for kind in KINDS]
        run, size = run_clip(clip, pictures, **settings), _state_bytes(clip, pictures[0], settings)
        passed = _passed(clip, pictures, other, settings)
        outcomes.append(Outcome(run, [one for one in absences if one], passed, size))
    return outcomes


def _percent(values) -> str:
    return f"{100 * fmean(values):.1f}%"


def _frames(outcomes: list[Outcome]) -> tuple[np.ndarray, ...]:
    """The overlap, whether it was `tracking`, and the confidence, of each frame but the first."""
    runs = [outcome.run for outcome in outcomes]
    return (
        np.concatenate([metrics.overlaps(run.boxes, run.truth)[1:] for run in runs]),
        np.concatenate([_tracking(run)[1:] for run in runs]),
        np.array([track.confidence if track else 0 for run in runs for track in run.tracks[1:]]),
    )


def honesty(outcomes: list[Outcome]) -> dict[str, object]:
    overlap, tracking, confidence = _frames(outcomes)
    right, absences = overlap > 0.5, [one for outcome in outcomes for one in outcome.absences]
    rows = {
        "AUC": fmean(outcome.run.scores.auc for outcome in outcomes),
        "Frames `tracking` at an overlap below 0.1": _percent(tracking & (overlap < 0.1)),
        "Right boxes reported as `tracking`": _percent(tracking[right]),
        "Confidence as a predictor of a right box, area under ROC": roc_auc_score(
            right, confidence
        ),
        "Boxes marked 0.85 to 0.95 that are right": _percent(right[abs(confidence - 0.9) <= 0.05]),
    }
    for kind in KINDS:
        own = [one for one in absences if one.kind == kind]
        rows[f"Absent frames not reported as `tracking`, {kind}"] = _percent(a.silent for a in own)
        rows[f"Found again within 1 s, {kind}"] = f"{sum(a.recovered for a in own)} of {len(own)}"
    return rows | {"State an object, KB": round(max(o.state_bytes for o in outcomes) / 1024)}


def honesty_table(results: dict[str, list[Outcome]]) -> str:
    columns = {}
    for name in "`fused`", "`neural`":
        columns[name] = honesty(results[name])
        columns[f"{name}, held out"] = honesty([o for o in results[name] if o.run.name in HELD_OUT])
    labels = columns["`fused`"]
    return table(["", *columns], [[row, *(one[row] for one in columns.values())] for row in labels])


def ablation_table(results: dict[str, list[Outcome]]) -> str:
    rows = []
    for name, outcomes in results.items():
        overlap, tracking, _ = _frames(outcomes)
        absences = [one for outcome in outcomes for one in outcome.absences]
        rows.append(
            [
                name,
                fmean(outcome.run.scores.auc for outcome in outcomes),
                fmean(outcome.passed for outcome in outcomes),
                _percent(tracking & (overlap < 0.1)),
                _percent(one.silent for one in absences),
                _percent(one.recovered for one in absences),
            ]
        )
    header = ["Engine", "AUC", "AUC behind a passer-by", "`tracking` at an overlap below 0.1"]
    return table([*header, "Silent when absent", "Found again"], rows)


def exits_table(shared: Path, jobs: int, tuning: bool) -> str:
    rows, parts = [], {"tuning": exits.TUNING} | ({} if tuning else {"held out": exits.HELD_OUT})
    for engine in ENGINES:
        for part, names in parts.items():
            folders = [shared / "data" / "multi" / name for name in names]
            clips = each_clip(partial(exits.measure, engine=engine), folders, jobs)
            runs = [one for clip in clips for one in clip]
            watched = sum(one.watched for one in runs)
            rows.append(
                [
                    f"`{engine}`",
                    f"{len(runs)}, {part}",
                    _percent([sum(one.on_another for one in runs) / watched]),
                    _percent([sum(one.tracking for one in runs) / watched]),
                    _percent(one.followed for one in runs),
                ]
            )
    header = ["Engine", "Runs", "`tracking` on another person", "`tracking` on anything"]
    return table([*header, "Followed before the exit"], rows)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--tuning", action="store_true", help="leave out the held-out clips")
    arguments.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    given = arguments.parse_args()
    os.environ["KEEPSIGHT_MODEL_DIR"] = str(given.shared / "models")
    clips = find_clips(given.shared / "data" / "single")
    clips = [clip for clip in clips if not (given.tuning and clip.name in HELD_OUT)]
    if "exits" in given.tables:
        markdown = exits_table(given.shared, given.jobs, given.tuning)
        publish("docs/engines.md", "exits", markdown, given.write)
    if {"honesty", "ablation"}.isdisjoint(given.tables):
        return
    ablated = [name for name, (engine, _) in VARIANTS.items() if engine == "fused"]
    names = ablated if "ablation" in given.tables else ["`fused`"]
    names = names + ["`neural`"] * ("honesty" in given.tables)
    turns = each_clip(partial(measure, names, clips), clips, given.jobs)
    results = dict(zip(names, map(list, zip(*turns, strict=True)), strict=True))
    if "ablation" in given.tables:
        markdown = ablation_table({name: results[name] for name in ablated})
        publish("docs/engines.md", "ablation", markdown, given.write)
    if "honesty" in given.tables and not given.tuning:
        publish("docs/engines.md", "honesty", honesty_table(results), given.write)


if __name__ == "__main__":
    main()
