"""The motion detector beside MOG2 into ByteTrack, and under nuisances. Fills docs/scenes.md."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import fmean

import av
import cv2
import numpy as np

from benchmarks import clips, peers
from benchmarks.multi import nuisances, ours
from benchmarks.multi.sequences import CAVIAR, PETS, Row, Sequence
from benchmarks.tables import publish, table
from tracker_core import Tracker, warm_up

FIXED = CAVIAR, "KITTI-17", "MOT16-09", PETS, "SF-Street", "TUD-Campus"
CASES = "cloud-phantom", "pan-phantom", "shake", "ir-switch", "headlights", "rain", "moth", "tree"
LINE = {"name": "middle", "start": (0.5, 0), "end": (0.5, 1), "inside": (1, 0.5)}
LASTING = 10.0
"""The seconds from which a false track counts as lasting."""
BACKDROPS = "Basketball", "Crossing", "Human3", "Walking2"
"""Clips whose first frames stand still under the simulated nuisances. None was used in tuning."""
FIRST_SEED = 100
SIMULATED_FPS, SIMULATED_FRAMES, SIMULATED_WIDTH = 10, 150, 480

Pictures = Iterable[tuple[float, np.ndarray]]


@dataclass
class FalseAlarms:
    """What the detector reported of pictures in which nothing is to be found."""

    tracks: int = 0
    lasting: int = 0
    crossings: int = 0

    def watch(self, pictures: Pictures) -> FalseAlarms:
        tracker, seen = Tracker(detector="motion", lines=[LINE]), defaultdict(list)
        for time, image in pictures:
            result = tracker.update(image, timestamp=time)
            self.crossings += sum(event.type == "line_crossed" for event in result.events)
            for track in result.tracks:
                seen[track.id] += [time] * (track.status == "tracking")
        self.tracks += len(seen)
        self.lasting += sum(times[-1] - times[0] >= LASTING for times in seen.values() if times)
        return self


def pictures(folder: Path) -> Iterator[tuple[float, np.ndarray]]:
    """The times and images of the one video in a folder."""
    with av.open(next(folder.glob("*.mp4"))) as video:
        for frame in video.decode(video=0):
            yield frame.time, frame.to_ndarray(format="bgr24")


def accuracy(shared: Path) -> str:
    """The trackers take turns clip by clip, so that they meet the same machine."""
    rows = []
    for name in FIXED:
        clip = Sequence(shared / "data" / "multi" / name)
        request = [("from_motion", str(clip.folder))]
        [(peer_rows, peer_seconds)] = peers.call("benchmarks.multi.peers", request)
        run = ours.from_motion(clip)
        scores = _scores(clip, run.rows, _mirrored_rows(clip), peer_rows)
        costs = (1e3 * seconds / clip.length for seconds in (run.seconds, peer_seconds))
        rows.append([f"`{name}`", *(score["hota"] for score in scores), *costs])
    rows.append(["Mean", *map(fmean, list(zip(*rows, strict=True))[1:])])
    header = "Clip", "HOTA", "HOTA, mirrored", "The peer's HOTA", "ms a frame", "The peer's ms"
    return table(header, ([name, *(f"{value:.1f}" for value in rest)] for name, *rest in rows))


def empty(shared: Path) -> str:
    data = shared / "data"
    groups = {
        "Real foliage and changing light (`data/empty`)": sorted((data / "empty").iterdir()),
        "The eight nuisance clips of `data/cases`": [data / "cases" / name for name in CASES],
        "A moving camera (`lt_car9`, `ETH-Sunnyday`)": [
            data / "single" / "lt_car9",
            data / "multi" / "ETH-Sunnyday",
        ],
    }
    totals = {name: FalseAlarms() for name in groups}
    for name, folders in groups.items():
        for folder in folders:
            totals[name].watch(pictures(folder))
    rows = ([name, one.tracks, one.lasting, one.crossings] for name, one in totals.items())
    return table(("Clips", "Tracks", f"Lasting {LASTING:g} s", "Crossings"), rows)


def simulated(shared: Path) -> str:
    """Each nuisance over still backdrops, and over the walkers of PETS09-S2L1."""
    stills = [_first_picture(shared / "data" / "single" / name) for name in BACKDROPS]
    clip, rows = Sequence(shared / "data" / "multi" / PETS), []
    for nuisance in nuisances.NUISANCES:
        alarms, walkers = FalseAlarms(), ""
        for seed, still in enumerate(stills, FIRST_SEED):
            images = nuisances.disturbed([still] * SIMULATED_FRAMES, nuisance, seed, SIMULATED_FPS)
            compressed = enumerate(nuisances.compressed(images))
            alarms.watch((frame / SIMULATED_FPS, image) for frame, image in compressed)
        if nuisance not in (nuisances.knock, nuisances.pan):  # These move the true boxes.
            run = ours.Run(clip, detector="motion")
            for image in nuisances.disturbed(clip.images(), nuisance, FIRST_SEED, clip.fps):
                run.update(image)
            walkers = f"{_scores(clip, run.rows)[0]['idf1']:.1f}"
        name = nuisance.__name__.replace("_", " ").capitalize()
        rows.append([name, alarms.tracks, alarms.lasting, alarms.crossings, walkers])
    header = "Nuisance", "Tracks", f"Lasting {LASTING:g} s", "Crossings", "IDF1 with walkers"
    return table(header, rows)


def _first_picture(folder: Path) -> np.ndarray:
    [(_, image)] = islice(pictures(folder), 1)
    height = 2 * round(SIMULATED_WIDTH / 2 * image.shape[0] / image.shape[1])
    return cv2.resize(image, (SIMULATED_WIDTH, height), interpolation=cv2.INTER_AREA)


def _mirrored_rows(clip: Sequence) -> list[Row]:
    run = ours.Run(clip, detector="motion")
    for image in clip.images():
        run.update(cv2.flip(image, 1))
    return [(frame, id_, clip.size[0] - x - w, y, w, h) for frame, id_, x, y, w, h in run.rows]


def _scores(clip: Sequence, *runs: list[Row]) -> list[dict[str, float]]:
    return peers.call("benchmarks.multi.scoring", [(str(clip.folder), rows) for rows in runs])


TABLES = {"motion": accuracy, "motion-empty": empty, "motion-simulated": simulated}


def main() -> None:
    parser = clips.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    arguments = parser.parse_args()
    warm_up()
    for name in arguments.only:
        publish("docs/scenes.md", name, TABLES[name](arguments.shared), arguments.write)


if __name__ == "__main__":
    main()
