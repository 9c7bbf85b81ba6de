"""Accuracy and CPU time of our engines and their peers, taking turns on each annotated clip."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks import peers
from benchmarks.clips import HELD_OUT, marked, parser
from benchmarks.tables import publish, table
from service.evaluation.datasets import AnnotatedClip, find_clips
from service.evaluation.runs import Run, run_clip
from tracker_core import warm_up

ENGINES = "fused", "neural", "adasr", "parts"
PEERS = {
    "csrt": "OpenCV CSRT",
    "kcf": "OpenCV KCF",
    "nanotrack": "OpenCV NanoTrack",
    "nanotrack-onnx": "NanoTrack on ONNX Runtime",
}
DEFAULT = *ENGINES, "nanotrack", "nanotrack-onnx"
"""CSRT alone takes longer than all of these, so OpenCV's older trackers have a run of their own."""
SLOW_PEERS = {"mil": "OpenCV MIL", "tld": "OpenCV TLD"}


def run_tracker(name: str, clip: AnnotatedClip, shared: Path) -> Run:
    """One of `ENGINES` through `Tracker.update`, or a peer in its own environment."""
    if name in ENGINES:
        return run_clip(clip, engine=name)
    request = {
        "peer": name,
        "video": str(clip.source),
        "box": clip.truth[0].tolist(),
        "weights": str(shared / "models" / "nanotrack"),
    }
    reply = peers.call("benchmarks.single_peer", request)
    return Run(clip.name, clip.truth, np.array(reply["boxes"]), reply["seconds"])


def each_clip[Clip: (AnnotatedClip, Path), Result](
    work: Callable[[Clip], Result], clips: Sequence[Clip], jobs: int
) -> list[Result]:
    """`work` on every clip, in warmed-up processes of one thread each."""
    results = []
    with ProcessPoolExecutor(jobs, initializer=warm_up) as pool:
        for clip, result in zip(clips, pool.map(work, clips), strict=True):
            results.append(result)
            print(f"{len(results)}/{len(clips)} {clip.name}", file=sys.stderr, flush=True)
    return results


def title(name: str) -> str:
    return (PEERS | SLOW_PEERS).get(name, f"`{name}`")


def mean_auc(runs: Iterable[Run]) -> float | str:
    scores = [run.scores.auc for run in runs]
    return fmean(scores) if scores else "–"


def summary(results: dict[str, list[Run]], surveillance: set[str]) -> str:
    times = {name: fmean(run.milliseconds for run in runs) for name, runs in results.items()}
    yardsticks = [name for name in ("nanotrack", "nanotrack-onnx") if name in results]
    header = ["Tracker", "AUC", "Tuning", "Held out", "Surveillance", "Precision", "ms a frame"]
    rows = [
        [
            title(name),
            mean_auc(runs),
            mean_auc(run for run in runs if run.name not in HELD_OUT),
            mean_auc(run for run in runs if run.name in HELD_OUT),
            mean_auc(run for run in runs if run.name in surveillance),
            fmean(run.scores.precision for run in runs),
            f"{times[name]:.2f}",
            *(f"{times[other] / times[name]:.2f}×" for other in yardsticks),
        ]
        for name, runs in results.items()
    ]
    return table(header + [f"Speed over {title(name)}" for name in yardsticks], rows)


def by_clip(results: dict[str, list[Run]]) -> str:
    rows = [
        [runs[0].name + " (held out)" * (runs[0].name in HELD_OUT), *(r.scores.auc for r in runs)]
        for runs in zip(*results.values(), strict=True)
    ]
    return table(["Clip", *map(title, results)], rows)


def toolkit_check(runs: Sequence[Run]) -> str:
    """How far our curves are from those that the GOT-10k toolkit draws from the same boxes."""
    present = [~np.isnan(run.truth[:, 0]) for run in runs]
    request = [
        (r.boxes[at].tolist(), r.truth[at].tolist()) for r, at in zip(runs, present, strict=True)
    ]
    theirs = np.array(peers.call("benchmarks.single_toolkit", request))
    ours = np.array([[*run.scores.success_curve, *run.scores.precision_curve] for run in runs])
    return (
        f"Over the {len(runs)} runs above, the largest difference from the `got10k` toolkit at any "
        f"point of a success or precision curve is {np.abs(ours - theirs).max():.4f}."
    )


def _take_turns(names: Sequence[str], shared: Path, clip: AnnotatedClip) -> list[Run]:
    return [run_tracker(name, clip, shared) for name in names]


def main() -> None:
    arguments = parser(__doc__)
    choices = [*ENGINES, *PEERS, *SLOW_PEERS]
    arguments.add_argument("--trackers", nargs="+", choices=choices, default=DEFAULT)
    arguments.add_argument("--clips", nargs="+", default=[], help="names (default: all)")
    arguments.add_argument("--tuning", action="store_true", help="leave out the held-out clips")
    given = arguments.parse_args()
    clips = find_clips(given.shared / "data" / "single", given.clips)
    clips = [clip for clip in clips if not (given.tuning and clip.name in HELD_OUT)]
    os.environ["KEEPSIGHT_MODEL_DIR"] = str(given.shared / "models")
    with_peers = bool(set(given.trackers) - set(ENGINES))
    if with_peers:
        peers.python()
    turns = each_clip(partial(_take_turns, given.trackers, given.shared), clips, given.jobs)
    results = {name: [runs[at] for runs in turns] for at, name in enumerate(given.trackers)}
    surveillance = marked(given.shared, "surveillance-camera")
    if set(DEFAULT).isdisjoint(results):
        publish("docs/benchmarks.md", "single-older", summary(results, surveillance), given.write)
        return
    publish("docs/benchmarks.md", "single-clips", by_clip(results), given.write)
    publish("docs/benchmarks.md", "single", summary(results, surveillance), given.write)
    if with_peers:
        check = toolkit_check([run for runs in turns for run in runs])
        publish("docs/benchmarks.md", "single-toolkit", check, given.write)


if __name__ == "__main__":
    main()
