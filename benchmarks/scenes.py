"""Whole scenes, beside SORT, OC-SORT, ByteTrack, BoT-SORT and others. Fills docs/scenes.md."""

from pathlib import Path
from statistics import fmean
from time import process_time

import numpy as np

from benchmarks import clips, peers
from benchmarks.multi import ours
from benchmarks.multi.sequences import PETS, WITH_DETECTIONS, Row, Sequence
from benchmarks.tables import publish, table
from tracker_core import Box, Detection, Tracker, warm_up

PEERS = "SORT", "OC-SORT", "ByteTrack", "BoT-SORT"
COLUMNS = "HOTA", "IDF1", "Switches", "ms a frame"

Result = tuple[Sequence, list[Row], float]
Results = dict[str, list[Result]]
"""By tracker: each clip with its rows and CPU seconds."""


def detections(shared: Path, every: int) -> str:
    """The trackers take turns clip by clip, so that they meet the same machine."""
    results: Results = {}
    for clip in _clips(shared, *WITH_DETECTIONS):
        for name, result in _peers(clip, {p: ("from_detections", p, every) for p in PEERS}).items():
            results.setdefault(name, []).append(result)
        runs = {}
        if every == 1:
            runs["Keepsight, no pixels"] = ours.from_detections(clip, pixels=False)
        with ours.without("appearance"):
            runs["Keepsight, no appearance"] = ours.from_detections(clip, every)
        with ours.without("adasra"):
            runs["Keepsight, cosine distance alone"] = ours.from_detections(clip, every)
        runs["Keepsight"] = ours.from_detections(clip, every)
        for name, run in runs.items():
            results.setdefault(name, []).append((clip, run.rows, run.seconds))
    return scores_table(results)


def late(shared: Path) -> str:
    results: Results = {}
    for clip in _clips(shared, *WITH_DETECTIONS):
        for delay in 0, 0.3, 1:
            run = ours.from_late_detections(clip, 5, delay)
            results.setdefault(f"{delay} s late", []).append((clip, run.rows, run.seconds))
    return scores_table(results)


def drawn(shared: Path) -> str:
    [clip], weights = _clips(shared, PETS), str(shared / "models" / "nanotrack")
    names = {"One CSRT a person": "csrt", "One NanoTrack a person": "nanotrack"}
    results = _peers(clip, {name: ("from_first_boxes", p, weights) for name, p in names.items()})
    run = ours.from_first_boxes(clip)
    results["Keepsight"] = clip, run.rows, run.seconds
    return scores_table({name: [result] for name, result in results.items()})


def crossings(shared: Path) -> str:
    [clip] = _clips(shared, PETS)
    truth, rows = ours.true_crossings(clip), []
    for name, run in {
        "Detections on every frame": ours.from_detections(clip, lines=ours.LINES),
        "The same, no pixels": ours.from_detections(clip, pixels=False, lines=ours.LINES),
        "Detections on every fifth frame": ours.from_detections(clip, 5, lines=ours.LINES),
        "Motion alone": ours.from_motion(clip, lines=ours.LINES),
    }.items():
        right, counted = ours.matched(run.crossings, truth), len(run.crossings)
        rows.append(
            (name, len(truth), counted, f"{right / counted:.1%}", f"{right / len(truth):.1%}")
        )
    return table(("Tracks from", "True", "Counted", "Precision", "Recall"), rows)


def crowds(_: Path) -> str:
    """Textured squares that circle on a grid in a 1080p frame."""
    rows = []
    for count in 20, 200:
        times = [_crowd(count, pixels, every) for pixels, every in ((0, 1), (1, 1), (1, 5), (1, 0))]
        rows.append((count, *(f"{seconds * 1e3:.2f}" for seconds in times)))
    return table(("Tracks", "No pixels", "Every frame", "Every fifth", "Drawn"), rows)


def _crowd(count: int, pixels: int, every: int, frames: int = 50) -> float:
    random, tracker, seconds = np.random.default_rng(0), Tracker(), 0.0
    looks = random.integers(0, 256, (count, 6, 4, 3), np.uint8).repeat(10, 1).repeat(10, 2)
    for frame in range(frames):
        image, boxes = np.full((1080, 1920, 3), 110, np.uint8), []
        for index, look in enumerate(looks):
            x = round(30 + index % 20 * 94 + 20 * np.cos(index + frame / 10))
            y = round(25 + index // 20 * 106 + 20 * np.sin(index + frame / 10))
            image[y : y + 60, x : x + 40] = look
            boxes.append(Box(x, y, 40, 60))
        found = [Detection(box, 0.9) for box in boxes] if every and frame % every == 0 else None
        objects = () if every or frame else boxes
        started = process_time()
        result = tracker.update(image if pixels else None, objects, found, size=(1920, 1080))
        seconds += process_time() - started
    if [track.id for track in result.tracks if track.status == "tracking"] != [
        *range(1, count + 1)
    ]:
        raise SystemExit(f"Not all {count} squares kept their ids.")
    return seconds / frames


def _clips(shared: Path, *names: str) -> list[Sequence]:
    return [Sequence(shared / "data" / "multi" / name) for name in names]


def _peers(clip: Sequence, jobs: dict[str, tuple]) -> dict[str, Result]:
    request = [(function, str(clip.folder), *rest) for function, *rest in jobs.values()]
    replies = peers.call("benchmarks.multi.peers", request)
    return {name: (clip, *reply) for name, reply in zip(jobs, replies, strict=True)}


def scores_table(results: Results) -> str:
    """Means over clips, but for the sum of switches."""
    request = [(str(clip.folder), rows) for runs in results.values() for clip, rows, _ in runs]
    replies, lines = iter(peers.call("benchmarks.multi.scoring", request)), []
    for name, runs in results.items():
        scores = [next(replies) for _ in runs]
        hota, idf1 = (f"{fmean(score[key] for score in scores):.1f}" for key in ("hota", "idf1"))
        cost = fmean(1e3 * seconds / clip.length for clip, _, seconds in runs)
        lines.append((name, hota, idf1, sum(score["switches"] for score in scores), f"{cost:.2f}"))
    return table(("Tracker", *COLUMNS), lines)


CASES = {
    "every": lambda shared: detections(shared, 1),
    "fifth": lambda shared: detections(shared, 5),
    "late": late,
    "drawn": drawn,
    "crossings": crossings,
    "crowds": crowds,
}


def main() -> None:
    parser = clips.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()
    warm_up()
    for name in arguments.only:
        publish("docs/scenes.md", name, CASES[name](arguments.shared), arguments.write)


if __name__ == "__main__":
    main()
