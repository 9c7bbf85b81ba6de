"""The loop that runs a clip's pictures through a tracker."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from statistics import median_low
from typing import TYPE_CHECKING

from service.clips.earlier import EarlierRun
from service.clips.edits import TrackEdit
from service.media.errors import MediaError
from service.media.progress import Progress
from tracker_core import Caution, Detection, FrameResult, Object, TrackSummary

if TYPE_CHECKING:
    from service.media.pictures import Picture
    from tracker_core import Tracker


@dataclass(frozen=True)
class Clip:
    """What comes with a clip's pictures. The mappings are keyed by the clip's own frames."""

    objects: Mapping[int, Sequence[Object]] = field(default_factory=dict)
    detections: Mapping[int, Sequence[Detection]] = field(default_factory=dict)
    start_time: float = 0.0
    first_frame: int = 0
    """The session's number for the clip's frame 0."""
    source: str | None = None
    """The name of the clock that the timestamps come from."""
    stated_frames: int | None = None
    """How many frames a video has by its header."""
    progress: Progress = field(default_factory=Progress)
    """What the reader of the pictures keeps up to date."""
    edits: Mapping[int, Sequence[TrackEdit]] = field(default_factory=dict)
    earlier: EarlierRun | None = None
    """Of a rerun, the run whose ids it keeps."""
    ended: list[TrackSummary] = field(default_factory=list)
    """The rows of the tracks that edits have ended, until the caller takes them."""
    noticed: dict[str, Caution] = field(default_factory=dict)
    """The warnings about the detections and the tracking so far, by code."""

    @property
    def warnings(self) -> list[Caution]:
        """All that has been amiss so far, even if only for a while."""
        self.notice(self.progress.warnings)
        return list(self.noticed.values())

    def notice(self, warnings: Iterable[Caution]) -> None:
        for warning in warnings:
            self.noticed[warning.code] = warning

    def apply_edits(self, tracker: Tracker, frame: int) -> list[Object]:
        """Make the edits that are due before a frame, and give its corrections."""
        corrections = []
        for edit in sorted(self.edits.get(frame, ()), key=lambda one: one.end):
            if (made := edit.apply(tracker)) is None:
                detail = f"The track that was edited at frame {frame} is not there in this run."
                self.notice([Caution("edit_missed", detail)])
            corrections += made or []
            self.ended.extend(tracker.pop_ended() if edit.end else ())
        current = {track.id for track in tracker.tracks} if corrections else ()
        return [one for one in corrections if one.id in current]

    def detections_at(self, frame: int) -> Sequence[Detection] | None:
        """The detections of a frame, or None where no detector ran.

        A file has no row for "found nothing". Where its frames keep a regular step, a missing
        step is read as that.
        """
        frame += self._skipped_in_detections
        return self.detections.get(frame, () if frame in self._detector_frames else None)

    @property
    def _skipped_in_detections(self) -> int:
        """How many of the frames lost to damage the detections file has numbered.

        A detector that read the damaged video skipped them too. One that saw the whole recording
        shows itself by numbering more frames than can be decoded.
        """
        skipped = self.progress.skipped
        if not skipped or self.stated_frames is None:
            return 0
        return skipped if self._last_detected + skipped >= self.stated_frames else 0

    @cached_property
    def _last_detected(self) -> int:
        return max(self.detections, default=-1)

    @cached_property
    def _detector_frames(self) -> range:
        frames = sorted(self.detections)
        gaps = [later - earlier for earlier, later in pairwise(frames)]
        if not gaps or median_low(gaps) != math.gcd(*gaps):
            return range(0)
        return range(frames[0], frames[-1], median_low(gaps))

    def check_length(self, last_frame: int) -> None:
        """Once the clip has ended: raises for objects past its end, and warns of detections."""
        if (latest := max(self.objects, default=0)) > last_frame:
            raise MediaError(
                "frame_out_of_range",
                f"An object starts at frame {latest}, but the clip's last frame is {last_frame}.",
            )
        if (beyond := self._last_detected - self._skipped_in_detections - last_frame) > 0:
            detail = (
                f"The detections go on for {beyond:,} frames after the clip's {last_frame + 1:,}. "
                "Are they those of another clip, or of another frame rate?"
            )
            self.notice([Caution("detections_past_end", detail)])


def track_clip(
    tracker: Tracker, pictures: Iterable[Picture], clip: Clip
) -> Iterator[tuple[Picture, FrameResult]]:
    """Each picture with its result, which has the session's frame numbers.

    The tracker is never ahead of the last result, so it can be saved between any two.
    """
    last = clip.progress.frames - 1
    if clip.earlier:
        tracker.number_with(clip.earlier)
    for picture in pictures:
        last = picture.frame
        if clip.earlier:
            clip.earlier.frame = last
        result = tracker.update(
            picture.image,
            objects=[*clip.apply_edits(tracker, last), *clip.objects.get(last, ())],
            detections=clip.detections_at(picture.frame),
            timestamp=clip.start_time + picture.timestamp,
            frame=clip.first_frame + picture.frame,
            source=clip.source,
        )
        clip.notice(tracker.warnings)
        yield picture, result
    if last >= 0:
        clip.check_length(last)


def from_clip_start(result: FrameResult, first_frame: int) -> FrameResult:
    """The same result with frames counted from the start of its clip."""
    if not first_frame:
        return result
    events = tuple(replace(event, frame=event.frame - first_frame) for event in result.events)
    return replace(result, frame=result.frame - first_frame, events=events)
