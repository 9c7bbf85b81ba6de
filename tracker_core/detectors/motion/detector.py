"""The motion detector: what moves before a fixed camera, or has moved and stopped."""

import numpy as np

from tracker_core.arrays import Arrays, Doubles
from tracker_core.detectors.motion.background import Background
from tracker_core.detectors.motion.edges import areas, intersections, stack
from tracker_core.detectors.motion.layer import has_arrived
from tracker_core.detectors.motion.options import DETECTOR
from tracker_core.detectors.motion.scene import Scene
from tracker_core.detectors.motion.votes import Votes
from tracker_core.detectors.protocol import Detections, DetectorRun, unlabelled
from tracker_core.networks.catalogue import MOTION
from tracker_core.timestep import Timestep
from tracker_core.tracks.estimate import box_of
from tracker_core.tracks.track_set import TrackSet
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Box, Caution

CAMERA_MOVING = Caution(
    "camera_moving",
    "The camera is moving, so the motion detector starts no tracks and nothing new is counted. "
    "Fix the camera, or use a detector of people and vehicles.",
)
_SHORTEST_INTERVAL = 1e-3


class MotionDetector:
    def __init__(self) -> None:
        self._scene: Scene | None = None

    @property
    def fixed_camera(self) -> bool:
        return self._scene is None or not self._scene.steadiness.moving

    @property
    def warnings(self) -> tuple[Caution, ...]:
        return () if self.fixed_camera else (CAMERA_MOVING,)

    def detect(self, step: Timestep, tracks: TrackSet, known: Detections | None) -> DetectorRun:
        """The objects that the motion shows, outside the `known` detections."""
        assert step.frame
        if self._scene is None:
            background = Background.start(step.frame)
            self._scene = Scene(background, Votes.start(background.size))
        size = self._scene.background.size
        scales = np.tile(np.divide(size, step.size), 2)
        known_objects = [one.estimated_box for one in tracks if _is_established(one, scales[0])]
        tracked = _edges(known_objects) * scales
        image = step.frame.patch(Box(0, 0, *step.size), *size)
        edges = self._scene.update(image, _interval(step), tracked) / scales
        if known:
            taken = intersections(edges, _edges([box_of(box) for box in known.boxes]))
            edges = edges[taken.sum(axis=1) < DETECTOR.taken * areas(edges)]
        boxes = [Box(x, y, right - x, bottom - y) for x, y, right, bottom in edges.tolist()]
        found = Detections(unlabelled(boxes, DETECTOR.score), [])
        return DetectorRun(MOTION, step.moment, None, found)

    def save(self) -> Arrays:
        return self._scene.save() if self._scene else {}

    def restore(self, saved: Arrays) -> None:
        self._scene = Scene.restore(saved) if saved else None


def _is_established(track: Tracklet, scale: float) -> bool:
    """Whether a track in view is surely an object. `scale` leads to the background's pixels."""
    if track.id is None or track.status != "tracking":
        return False
    box = track.estimated_box
    size = scale * (box.width * box.height) ** 0.5
    return track.drawn or has_arrived(track.travel * size, size)


def _interval(step: Timestep) -> float:
    """The seconds of motion since the previous frame. A pause counts as one ordinary interval."""
    paused = step.interval > max(DETECTOR.longest_interval, 2 * step.usual_interval)
    seconds = (step.usual_interval if paused else step.interval) * step.pace
    return min(max(seconds, _SHORTEST_INTERVAL), DETECTOR.longest_interval)


def _edges(boxes: list[Box]) -> Doubles:
    return stack(np.array([one.x, one.y, one.x + one.width, one.y + one.height]) for one in boxes)
