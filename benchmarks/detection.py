"""People and vehicles in bare video, beside other pipelines. Fills docs/detection.md."""

import os
from pathlib import Path
from statistics import fmean

from benchmarks import clips, peers
from benchmarks.multi import ours
from benchmarks.multi.sequences import Row, Sequence
from benchmarks.tables import publish, table
from tracker_core import Tracker, warm_up

HELD_OUT = "CAVIAR-OneLeaveShop1cor", "KITTI-17", "TUD-Campus"
"""Never tune the network detector on these."""
MOVING_CAMERA = "ETH-Sunnyday"
NUISANCES = (
    "cloud-phantom",
    "headlights",
    "ir-switch",
    "moth",
    "pan-phantom",
    "rain",
    "shake",
    "tree",
)
MIDLINES = ours.LINES[:2]
PIPELINES = {
    "ByteTrack, network on every frame": ("ByteTrack", None),
    "ByteTrack, five runs a second": ("ByteTrack", 5),
    "BoT-SORT, network on every frame": ("BoT-SORT", None),
}
BASELINE = next(iter(PIPELINES))

Timed = tuple[list[Row], float]
"""A clip's rows, and its CPU ms a frame."""


def annotated(shared: Path) -> dict[str, str]:
    """The trackers take turns clip by clip, so that they meet the same machine."""
    sequences = [Sequence(folder) for folder in sorted((shared / "data" / "multi").iterdir())]
    timed: dict[str, list[Timed]] = {}
    crossings = {effort: [0, 0, 0] for effort in ("balanced", "best")}
    for clip in sequences:
        for name, result in _pipelines(clip, list(PIPELINES)).items():
            timed.setdefault(name, []).append(result)
        truth = ours.true_crossings(clip, MIDLINES)
        for effort, sums in crossings.items():
            run = _ours(clip, effort)
            timed.setdefault(f"Keepsight, `{effort}`", []).append((run.rows, _ms(run)))
            if clip.folder.name != MOVING_CAMERA:
                counts = len(truth), len(run.crossings), ours.matched(run.crossings, truth)
                sums[:] = map(sum, zip(sums, counts, strict=True))
    return _accuracy_tables(sequences, timed) | {"crossings": _crossings_table(crossings)}


def quiet(shared: Path) -> dict[str, str]:
    """Clips in which nobody comes or goes. Several of the nuisance cases show parked vehicles."""
    empty = sorted((shared / "data" / "empty").iterdir())
    rows = []
    for folder in [*empty, *(shared / "data" / "cases" / name for name in NUISANCES)]:
        clip = Sequence(folder)
        _, theirs = _pipelines(clip, [BASELINE])[BASELINE]
        run = _ours(clip, "balanced", label=None)
        people = sum(label == "person" for label in run.labels.values())
        cost = f"{_ms(run):.2f}", f"{theirs:.1f}", f"{_ms(run) / theirs:.2f}"
        rows.append((f"`{folder.name}`", people, len(run.crossings), *cost))
    header = "Clip", "Person tracks", "Crossings", "ms a frame", "ByteTrack pipeline", "Ratio"
    return {"quiet": table(header, rows)}


def _ours(clip: Sequence, effort: str, **changes: None) -> ours.Run:
    # The network is compiled for this frame's size first, as it is for the peers.
    warm = Tracker(detector="people-vehicles", detector_options={"effort": effort})
    warm.update(next(clip.images()))
    return ours.from_bare_video(clip, effort, lines=MIDLINES, **changes)


def _ms(run: ours.Run) -> float:
    return 1e3 * run.seconds / run.clip.length


def _pipelines(clip: Sequence, names: list[str]) -> dict[str, Timed]:
    request = [(str(clip.folder), *PIPELINES[name]) for name in names]
    replies = zip(names, peers.call("benchmarks.multi.pipelines", request), strict=True)
    return {name: (rows, 1e3 * seconds / clip.length) for name, (rows, seconds) in replies}


def _accuracy_tables(sequences: list[Sequence], timed: dict[str, list[Timed]]) -> dict[str, str]:
    names = [clip.folder.name for clip in sequences]
    folders = [str(clip.folder) for clip in sequences]
    request = [
        (f, rows) for runs in timed.values() for f, (rows, _) in zip(folders, runs, strict=True)
    ]
    replies, means, columns = iter(peers.call("benchmarks.multi.scoring", request)), [], {}
    for tracker, runs in timed.items():
        scores = {name: next(replies) for name in names}
        held_out = [scores[name] for name in HELD_OUT]
        tuned = [score for name, score in scores.items() if name not in HELD_OUT]
        pairs = map(_hota_and_idf1, (list(scores.values()), tuned, held_out))
        switches = sum(score["switches"] for score in scores.values())
        means.append((tracker, *pairs, switches, f"{fmean(ms for _, ms in runs):.1f}"))
        if tracker == BASELINE or tracker.startswith("Keepsight"):
            cells = zip(scores.values(), runs, strict=True)
            columns[tracker] = [f"{score['hota']:.1f} in {ms:.1f} ms" for score, (_, ms) in cells]
    header = "Pipeline", "HOTA / IDF1", "Tuning clips", "Held out", "Switches", "ms a frame"
    by_clip = zip((f"`{name}`" for name in names), *columns.values(), strict=True)
    return {"means": table(header, means), "clips": table(("HOTA", *columns), by_clip)}


def _hota_and_idf1(scores: list[dict[str, float]]) -> str:
    return " / ".join(f"{fmean(score[key] for score in scores):.1f}" for key in ("hota", "idf1"))


def _crossings_table(crossings: dict[str, list[int]]) -> str:
    rows = [
        (f"`{effort}`", true, counted, f"{right / counted:.1%}", f"{right / true:.1%}")
        for effort, (true, counted, right) in crossings.items()
    ]
    return table(("Effort", "True", "Counted", "Precision", "Recall"), rows)


CASES = {"annotated": annotated, "quiet": quiet}


def main() -> None:
    parser = clips.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()
    os.environ["KEEPSIGHT_MODEL_DIR"] = str(arguments.shared / "models")
    warm_up()
    for case in arguments.only:
        for name, markdown in CASES[case](arguments.shared).items():
            publish("docs/detection.md", name, markdown, arguments.write)


if __name__ == "__main__":
    main()
