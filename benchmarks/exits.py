"""Real exits: people in the multi-object clips who walk out of the picture while others stay.

Each is drawn alone, so the tracker has only that person's appearance to go by.
"""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.multi.sequences import Sequence
from tracker_core import Box, Track, Tracker

TUNING = "ETH-Sunnyday", "PETS09-S2L1", "TUD-Campus"
HELD_OUT = "KITTI-17", "MOT16-09"
LATE_START = 2.0
"""A person is drawn when first in full view, and in a second run so many seconds before leaving."""
LEAVING, WATCHED = 1.0, 30.0
"""The seconds after a person's last label by which they are out of view, and for which a track
is watched. Labels end while a person is still partly in view."""
ON_SOMEONE = 0.3
"""The overlap with a person's true box from which a track is on that person."""


@dataclass(frozen=True)
class Exit:
    person: int
    start: int
    """The frame in which the person is drawn."""
    last: int
    """The person's last labelled frame."""
    stop: int
    """The frame at which watching ends: when the person returns, if not before."""


@dataclass(frozen=True)
class Aftermath:
    """Numbers of frames, after one person has left."""

    clip: str
    watched: int
    on_another: int
    """Those in which the track is `tracking` on another person."""
    tracking: int
    """Those in which it is `tracking` on anything, once the person is out of view."""
    followed: float
    """The share of the frames before the exit in which it was `tracking` on its person."""


def exits(clip: Sequence) -> list[Exit]:
    """Each path that ends at the frame's edge a second or more before the clip does."""
    found, people = [], _people(clip)
    for person, path in clip.paths.items():
        last = max(path)
        if last >= clip.length - clip.fps or _margin(clip, path[last]) > 1:
            continue
        visits = [min(other) for who, other in clip.paths.items() if people[who] == people[person]]
        returns = [first - round(LEAVING * clip.fps) for first in visits if first > last]
        stop = min([clip.length, last + round(WATCHED * clip.fps), *returns])
        clear = [at for at in path if at <= last - clip.fps / 2 and _is_clear(clip, person, at)]
        late = [at for at in clear if at <= last - LATE_START * clip.fps]
        if stop > last + clip.fps:
            found += [Exit(person, start, last, stop) for start in sorted({*clear[:1], *late[-1:]})]
    return found


def follow(
    clip: Sequence, cases: list[Exit], images: Iterable[np.ndarray], **settings: object
) -> Iterator[tuple[Exit, int, Track | None]]:
    """Each case's track in each of its frames, right after its own tracker has seen that frame."""
    trackers = {case: Tracker(fps=clip.fps, **settings) for case in cases}
    for frame, image in enumerate(images):
        for case, tracker in trackers.items():
            if case.start <= frame < case.stop:
                drawn = [clip.paths[case.person][frame]] if frame == case.start else []
                yield case, frame, next(iter(tracker.update(image, drawn).tracks), None)


def measure(folder: Path, **settings: object) -> list[Aftermath]:
    clip = Sequence(folder)
    cases = exits(clip)
    boxes: dict[Exit, dict[int, Box]] = {case: {} for case in cases}
    for case, frame, track in follow(clip, cases, clip.images(), **settings):
        if track and track.status == "tracking":
            boxes[case][frame] = track.box
    return [aftermath(clip, case, boxes[case]) for case in cases]


def aftermath(clip: Sequence, case: Exit, tracking: dict[int, Box]) -> Aftermath:
    """Score the boxes of the frames in which the track was `tracking`."""
    after = {frame: box for frame, box in tracking.items() if frame > case.last}
    own = {frame: box for frame, box in clip.paths[case.person].items() if frame >= case.start}
    return Aftermath(
        clip.folder.name,
        case.stop - case.last - 1,
        sum(_overlap(clip, case.person, frame, box) > ON_SOMEONE for frame, box in after.items()),
        sum(frame > case.last + LEAVING * clip.fps for frame in after),
        sum(own[at].overlap(tracking[at]) > ON_SOMEONE for at in own if at in tracking) / len(own),
    )


def _people(clip: Sequence) -> dict[int, int]:
    """The person behind each id. Some clips give a person a new id at each visit."""
    table = clip.folder / "gt" / "people.tsv"
    if not table.exists():
        return {who: who for who in clip.paths}
    with table.open(encoding="utf-8") as file:
        return {int(row["id"]): int(row["person"]) for row in csv.DictReader(file, delimiter="\t")}


def _margin(clip: Sequence, box: Box) -> float:
    """The gap from `box` to the frame's nearest edge, in its widths."""
    right, bottom = clip.size[0] - box.x - box.width, clip.size[1] - box.y - box.height
    return min(box.x, box.y, right, bottom) / box.width


def _overlap(clip: Sequence, person: int, frame: int, box: Box) -> float:
    """The most that `box` overlaps anyone but `person`."""
    others = [path[frame] for who, path in clip.paths.items() if who != person and frame in path]
    return max(map(box.overlap, others), default=0.0)


def _is_clear(clip: Sequence, person: int, frame: int) -> bool:
    """Whether the person is wholly inside the frame, and hardly overlaps another."""
    box = clip.paths[person][frame]
    return _margin(clip, box) > 0.1 and _overlap(clip, person, frame, box) < 0.15
