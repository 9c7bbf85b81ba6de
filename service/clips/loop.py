"""The loop that runs a clip's pictures through a tracker."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from statistics import median_low
from typing import TYPE_CHECKING

from service.media.errors import MediaError
from tracker_core import Detection, FrameResult, Object

if TYPE_CHECKING:
    from service.media.pictures import Picture
    from tracker_core import Tracker


@dataclass(frozen=True)
class Clip:
    """What comes with a clip's pictures. Both mappings are keyed by the clip's own frames."""

    objects: Mapping[int, Sequence[Object]] = field(default_factory=dict)
    detections: Mapping[int, Sequence[Detection]] = field(default_factory=dict)
    start_time: float = 0.0
    first_frame: int = 0
    """The session's number for the clip's frame 0."""
    source: str | None = None
    """The name of the clock that the timestamps come from."""

    def detections_at(self, frame: int) -> Sequence[Detection] | None:
        """The detections of a frame, or None where no detector ran.

        A file has no row for "found nothing". Where its frames keep a regular step, a missing
        step is read as that.
        """
        return self.detections.get(frame, () if frame in self._detector_frames else None)

    @cached_property
    def _detector_frames(self) -> range:
        frames = sorted(self.detections)
        gaps = [later - earlier for earlier, later in pairwise(frames)]
        if not gaps or median_low(gaps) != math.gcd(*gaps):
            return range(0)
        return range(frames[0], frames[-1], median_low(gaps))


def track_clip(
    tracker: Tracker, pictures: Iterable[Picture], clip: Clip
) -> Iterator[tuple[Picture, FrameResult]]:
    """Each picture with its result, which has the session's frame numbers.

    The tracker is never ahead of the last result, so it can be saved between any two.
    """
    last = math.inf
    for picture in pictures:
        last = picture.frame
        result = tracker.update(
            picture.image,
            objects=clip.objects.get(picture.frame, ()),
            detections=clip.detections_at(picture.frame),
            timestamp=clip.start_time + picture.timestamp,
            frame=clip.first_frame + picture.frame,
            source=clip.source,
        )
        yield picture, result
    if (latest := max(clip.objects, default=0)) > last:
        raise MediaError(
            "frame_out_of_range",
            f"An object starts at frame {latest}, but the clip's last frame is {last}.",
        )


def from_clip_start(result: FrameResult, first_frame: int) -> FrameResult:
    """The same result with frames counted from the start of its clip."""
    if not first_frame:
        return result
    events = tuple(replace(event, frame=event.frame - first_frame) for event in result.events)
    return replace(result, frame=result.frame - first_frame, events=events)
