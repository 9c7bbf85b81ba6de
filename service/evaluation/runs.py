"""One pass of a tracker over a clip, from its first true box."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from service.evaluation.datasets import AnnotatedClip, count_mismatch
from service.evaluation.truth import Boxes
from service.media.pictures import Picture
from tracker_core import Box, Track, Tracker, metrics


@dataclass(frozen=True, slots=True)
class Run:
    name: str
    truth: Boxes
    boxes: Boxes
    """The tracker's box in each frame. Once the track has ended, its last box repeats."""
    cpu_seconds: float
    """CPU time spent in updates after the first, without decoding."""
    tracks: tuple[Track | None, ...] = ()
    """What our tracker said in each frame; None once the track has ended."""

    @property
    def scores(self) -> metrics.Scores:
        return metrics.score(self.boxes, self.truth)

    @property
    def milliseconds(self) -> float:
        """CPU time a frame."""
        return 1000 * self.cpu_seconds / max(len(self.boxes) - 1, 1)


def run_clip(
    clip: AnnotatedClip, pictures: Iterable[Picture] | None = None, **settings: Any
) -> Run:
    """Track the clip, or `pictures` in place of its own, with `Tracker(**settings)`.

    Call `tracker_core.warm_up` first, or the time will include compiling.
    """
    tracker, box = Tracker(**settings), Box(*clip.truth[0].tolist())
    tracks: list[Track | None] = []
    boxes: list[tuple[float, ...]] = []
    seconds = 0.0
    for picture in clip.pictures() if pictures is None else pictures:
        if len(boxes) == len(clip.truth):
            raise count_mismatch(len(boxes), "more")
        started = time.process_time()
        result = tracker.update(picture.image, () if boxes else [box], timestamp=picture.timestamp)
        if boxes:
            seconds += time.process_time() - started
        track = result.tracks[0] if result.tracks else None
        if track and boxes:
            box = track.box
        tracks.append(track)
        boxes.append((box.x, box.y, box.width, box.height))
    if len(boxes) != len(clip.truth):
        raise count_mismatch(len(clip.truth), len(boxes))
    return Run(clip.name, clip.truth, np.array(boxes), seconds, tuple(tracks))
