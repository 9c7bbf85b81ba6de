"""The motion detector: what differs from the background, as detections."""

from tracker_core.arrays import Arrays
from tracker_core.detectors.motion import patches
from tracker_core.detectors.motion.background import Background
from tracker_core.detectors.motion.options import OPTIONS
from tracker_core.detectors.protocol import Detections, DetectorRun, unlabelled
from tracker_core.geometry import scale
from tracker_core.stored import check_names
from tracker_core.timestep import Timestep
from tracker_core.tracks.estimate import box_of
from tracker_core.tracks.track_set import TrackSet
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Box, Caution

MOTION = "motion"
"""The detector's name, and the label of its tracks."""


class MotionDetector:
    fixed_camera = True
    warnings: tuple[Caution, ...] = ()

    def __init__(self) -> None:
        self._background: Arrays = {}

    def detect(self, step: Timestep, tracks: TrackSet, known: Detections | None) -> DetectorRun:
        """What moves, or has moved and stopped, outside the `known` detections."""
        assert step.frame
        background = Background(step.frame, self._background)
        across, down = background.width / step.size[0], background.height / step.size[1]
        present = [track for track in tracks if track.id and track.status != "lost"]
        expected = [scale(track.estimated_box, across, down) for track in present]
        keep = [
            Box(box.x - 2, box.y - 2, box.width + 4, box.height + 4)
            for track, box in zip(present, expected, strict=True)
            if track.drawn or track.travel >= OPTIONS.arrived_travel
        ]
        mask = background.foreground(keep)
        for track in tracks:
            if track.id is None and step.moment.time - track.first_seen.time > OPTIONS.absorb_after:
                background.absorb(scale(track.estimated_box, across, down))

        taken = [scale(box_of(box), across, down) for box in known.boxes] if known else []
        blobs = [scale(box, 1 / across, 1 / down) for box in patches.objects(mask, expected, taken)]
        found = Detections(unlabelled(blobs, OPTIONS.score), [])
        return DetectorRun(MOTION, step.moment, None, found, lambda one: has_moved(one, step.area))

    def save(self) -> Arrays:
        return {name: array for name, array in self._background.items() if name[0] != "_"}

    def restore(self, saved: Arrays) -> None:
        if saved:
            strips = {f"strip{index}" for index in range(len(saved) - 1)}
            check_names("The background", set(saved), {"turn", *strips})
        self._background = saved


def has_moved(track: Tracklet, frame_area: float) -> bool:
    """Whether a tentative track of blobs has lasted and moved enough to be an object."""
    estimate = track.estimate
    share = (estimate["width"] * estimate["height"] / frame_area) ** 0.5
    needed = OPTIONS.least_travel + OPTIONS.least_frame_travel / share
    return bool(estimate["age"] >= OPTIONS.least_age and track.travel >= needed)
