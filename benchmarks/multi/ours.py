"""Runs `Tracker` over one clip. Each run gives its `tracking` boxes and its CPU seconds."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import repeat
from time import process_time
from typing import Any
from unittest.mock import patch

from benchmarks.multi.sequences import Row, Sequence
from tracker_core import Box, Event, Object, Track, Tracker
from tracker_core.appearance import registry
from tracker_core.appearance.options import CombinedOptions

LINES = [
    {"name": "across", "start": (0.5, 0.0), "end": (0.5, 1.0), "inside": (1.0, 0.5)},
    {"name": "along", "start": (0.0, 0.5), "end": (1.0, 0.5), "inside": (0.5, 1.0)},
    {"name": "slanted", "start": (0.6, 0.25), "end": (0.95, 0.75), "inside": (1.0, 0.0)},
]
"""Three lines on PETS09-S2L1."""
SAME_CROSSING = 1.0
"""The seconds within which a crossing matches a true one of its line and direction."""


class Run:
    def __init__(self, clip: Sequence, label: str | None = None, **settings: Any) -> None:
        self.label = label
        """If given, tracks with another label are left out of the rows and the crossings."""
        self.clip, self.tracker = clip, Tracker(fps=clip.fps, **settings)
        self.rows: list[Row] = []
        self.crossings: list[Event] = []
        self.labels: dict[int, str | None] = {}
        self.seconds = 0.0

    def update(self, image: Any, **boxes: Any) -> None:
        started = process_time()
        result = self.tracker.update(image, size=self.clip.size, **boxes)
        self.seconds += process_time() - started
        self.crossings += [event for event in result.events if event.line and self._counts(event)]
        for track in result.tracks:
            self.labels[track.id] = track.label
            if track.status == "tracking" and self._counts(track):
                box = track.box
                self.rows.append((result.frame, track.id, box.x, box.y, box.width, box.height))

    def _counts(self, item: Event | Track) -> bool:
        return self.label in (None, item.label)


def from_bare_video(clip: Sequence, effort: str = "balanced", **settings: Any) -> Run:
    defaults = {"label": clip.label, "detector": "people-vehicles"}
    run = Run(clip, detector_options={"effort": effort}, **defaults | settings)
    for image in clip.images():
        run.update(image)
    return run


def from_late_detections(clip: Sequence, every: int, delay: float) -> Run:
    """Each run's boxes come with the frame that is `delay` seconds after their own."""
    run, lag = Run(clip), round(delay * clip.fps)
    for frame, image in enumerate(clip.images()):
        if frame >= lag and (frame - lag) % every == 0:
            run.update(image, detections=clip.detections[frame - lag], detections_frame=frame - lag)
        else:
            run.update(image)
    return run


def from_detections(clip: Sequence, every: int = 1, pixels: bool = True, **settings: Any) -> Run:
    run, images = Run(clip, **settings), clip.images() if pixels else repeat(None)
    for (frame, found), image in zip(enumerate(clip.detections), images, strict=False):
        run.update(image, detections=None if frame % every else found)
    return run


def from_motion(clip: Sequence, **settings: Any) -> Run:
    run = Run(clip, detector="motion", **settings)
    for image in clip.images():
        run.update(image)
    return run


def from_first_boxes(clip: Sequence) -> Run:
    run = Run(clip)
    for frame, image in enumerate(clip.images()):
        run.update(image, objects=list(clip.entrances(frame).values()))
    return run


def true_crossings(clip: Sequence, lines: list[dict] = LINES) -> list[Event]:
    """Each true path, put through a tracker of its own as a box that is corrected every frame."""
    crossings = []
    for path in clip.paths.values():
        run = Run(clip, lines=lines, forget_after=clip.length / clip.fps)
        for frame, box in path.items():
            run.update(None, objects=[_as_object(box, bool(run.rows))], frame=frame)
        crossings += run.crossings
    return crossings


def matched(crossings: list[Event], truth: list[Event]) -> int:
    """How many pair off one to one. Taking the earliest that fits gives the most."""
    left = sorted(truth, key=lambda event: event.frame)
    for ours in crossings:
        for true in left:
            same = (true.line, true.direction) == (ours.line, ours.direction)
            if same and abs(true.timestamp - ours.timestamp) <= SAME_CROSSING:
                left.remove(true)
                break
    return len(truth) - len(left)


@contextmanager
def without(part: str) -> Iterator[None]:
    """Take `adasra` (codes over a common sample set) or all `appearance` out of affinities."""
    changes = {"contenders": 1} | ({"cosine_weight": 0.0} if part == "appearance" else {})
    with patch.object(registry, "CombinedOptions", lambda: CombinedOptions(**changes)):
        yield


def _as_object(box: Box, known: bool) -> Object:
    return Object(box, id=1 if known else None)
