"""The motion detector: what moves before a fixed camera, or has moved and stopped."""

import numpy as np

from tracker_core.arrays import Arrays, Doubles
from tracker_core.detectors.motion.background import Background
from tracker_core.detectors.motion.edges import areas, intersections, stack
from tracker_core.detectors.motion.layer import has_arrived
from tracker_core.detectors.motion.options import DETECTOR
from tracker_core.detectors.motion.scene import Scene, Tracked
from tracker_core.detectors.motion.votes import Votes
from tracker_core.detectors.protocol import Detections, DetectorRun, unlabelled
from tracker_core.networks.catalogue import MOTION
from tracker_core.timestep import Timestep
from tracker_core.tracks.estimate import CLIENT_SOURCE, box_of
from tracker_core.tracks.track_set import TrackSet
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
        """The objects that the motion shows, outside the `known` detections or their tracks."""
        assert step.frame
        if self._scene is None:
            background = Background.start(step.frame)
            self._scene = Scene(background, Votes.start(background.size))
        size = self._scene.background.size
        scales = np.tile(np.divide(size, step.size), 2)
        image = step.frame.patch(Box(0, 0, *step.size), *size)
        edges = self._scene.update(image, _interval(step), _tracked(tracks, scales)) / scales
        if clients := [box_of(box) for box in known.boxes] if known else _carried(tracks):
            taken = intersections(edges, _edges(clients))
            edges = edges[taken.sum(axis=1) < DETECTOR.taken * areas(edges)]
        boxes = [Box(x, y, right - x, bottom - y) for x, y, right, bottom in edges.tolist()]
        found = Detections(unlabelled(boxes, DETECTOR.score), [])
        return DetectorRun(MOTION, step.moment, None, found)

    def save(self) -> Arrays:
        return self._scene.save() if self._scene else {}

    def restore(self, saved: Arrays) -> None:
        self._scene = Scene.restore(saved) if saved else None


def _carried(tracks: TrackSet) -> list[Box]:
    """Where templates have found a client's tracks, between two runs of its detector."""
    found = (track for track in tracks if track.seen_now)
    return [track.box for track in found if track.estimate["source"] == CLIENT_SOURCE]


def _tracked(tracks: TrackSet, scales: Doubles) -> Tracked:
    """The tracks in view, in the background's pixels."""
    in_view = [track for track in tracks if track.id and track.status == "tracking"]
    edges = _edges([track.estimated_box for track in in_view]) * scales
    sized = zip(in_view, np.sqrt(areas(edges)).tolist(), strict=True)
    return Tracked(
        edges, [one.drawn or has_arrived(one.travel * size, size) for one, size in sized]
    )


def _interval(step: Timestep) -> float:
    """The seconds of motion since the previous frame. A pause counts as one ordinary interval."""
    paused = step.interval > max(DETECTOR.longest_interval, 2 * step.usual_interval)
    seconds = (step.usual_interval if paused else step.interval) * step.pace
    return min(max(seconds, _SHORTEST_INTERVAL), DETECTOR.longest_interval)


def _edges(boxes: list[Box]) -> Doubles:
    return stack(np.array([one.x, one.y, one.x + one.width, one.y + one.height]) for one in boxes)
