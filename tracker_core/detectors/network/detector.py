"""The network detector: plans its looks, runs them, and verifies what is new with a close-up."""

import numpy as np

from tracker_core.arrays import Arrays, Doubles, Records
from tracker_core.detectors.exclusion import Exclusion
from tracker_core.detectors.network import looks
from tracker_core.detectors.network.looks import Look
from tracker_core.detectors.network.merging import (
    FOUND,
    from_input,
    merge,
    unexplained,
    with_mirrored,
)
from tracker_core.detectors.network.options import EFFORTS
from tracker_core.detectors.network.schedule import Schedule, ScheduleState
from tracker_core.detectors.options import DetectorOptions
from tracker_core.detectors.protocol import DETECTION, Detections, DetectorRun, Region
from tracker_core.frame import Frame
from tracker_core.networks.detection import DetectionNetwork
from tracker_core.stored import from_arrays, to_arrays
from tracker_core.timestep import Timestep
from tracker_core.tracks.estimate import box_of, label_code
from tracker_core.tracks.track_set import TrackSet
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Caution

_LETTERBOX_GREY = 114


class NetworkDetector:
    fixed_camera = False
    warnings: tuple[Caution, ...] = ()

    def __init__(self, name: str, network: DetectionNetwork, given: DetectorOptions) -> None:
        self._name, self._network, self._options = name, network, EFFORTS[given.effort]
        self._exclusion = Exclusion(given)
        self._schedule = Schedule(self._options, self._exclusion, network.input_size)
        wanted = given.labels or network.labels
        self._codes: Doubles = np.array(
            [label_code(label) if label in wanted else 0 for label in network.labels], np.float64
        )

    def detect(
        self, step: Timestep, tracks: TrackSet, known: Detections | None
    ) -> DetectorRun | None:
        frame = step.frame
        assert frame
        planned = self._schedule.plan(step, frame, tracks)
        if not planned:
            return None
        found = [self._look(frame, look) for look in planned]
        merged = merge(found, self._options.same_object)
        if not self._network.input_size and len(merged):
            merged = self._verified(step, frame, merged, tracks)
        boxes = np.empty(len(merged), DETECTION)
        for name in "x", "y", "width", "height", "label_code", "score":
            boxes[name] = merged[name]
        boxes["index"] = np.arange(len(boxes))
        labels = [self._network.labels[kind] for kind in merged["kind"].tolist()]
        regions = [Region(look.region, self._options.least_size / look.zoom) for look in planned]
        detections = Detections(boxes, labels)
        return DetectorRun(self._name, step.moment, regions, detections, self._confirms)

    def save(self) -> Arrays:
        return to_arrays(self._schedule.state) if self._schedule.state else {}

    def restore(self, saved: Arrays) -> None:
        self._schedule.state = from_arrays(ScheduleState, saved) if saved else None

    def _confirms(self, track: Tracklet) -> bool:
        """The same pixels get the same score, so only a high one confirms what stands still."""
        options = self._options
        needed = options.sure_person_logit if track.label == "person" else options.sure_logit
        sure = track.estimate["mean_logit"] >= needed
        return bool(sure or track.travel >= options.least_travel)

    def _verified(self, step: Timestep, frame: Frame, found: Records, tracks: TrackSet) -> Records:
        """`found`, with what no track explains replaced by the result of a close-up of it."""
        options = self._options
        new = unexplained(found, tracks.estimates)
        dropped = new & (found["score"] < options.least_new_score)
        close_ups: list[Look] = []
        for index in np.flatnonzero(new & ~dropped & ~found["closely_seen"]):
            box = box_of(found[index])
            if self._exclusion.excludes(box, step.size):
                dropped[index] = True
            elif len(close_ups) < options.most_candidates:  # In a crowd, the rest stay as they are.
                dropped[index] = True
                close_ups.append(looks.close_up(box, options))
        if not close_ups:
            return found[~dropped]
        again = [self._look(frame, look) for look in close_ups]
        found = merge([found[~dropped], *again], options.same_object)
        weak = found["score"] < options.least_new_score
        return found[~(weak & unexplained(found, tracks.estimates))]

    def _look(self, frame: Frame, look: Look) -> Records:
        """The objects that one look shows whole, as `FOUND` records."""
        options, region, (width, height) = self._options, look.region, look.input_size
        picture = frame.patch(region, width, height)
        if look.kind == "scan" and (region.x < 0 or region.y < 0):
            left, top = round(-region.x * look.zoom), round(-region.y * look.zoom)
            picture[:, :left] = picture[:, width - left :] = _LETTERBOX_GREY
            picture[:top] = picture[height - top :] = _LETTERBOX_GREY
        rows = self._network.detect(picture)
        if options.mirror and look.kind == "close-up":
            rows = with_mirrored(rows, self._network.detect(picture[:, ::-1]), width)
        found = np.empty(len(rows), FOUND)
        place = float(region.x), float(region.y), float(region.width), float(region.height)
        limits = options.least_score, options.border
        size, close = (frame.width, frame.height), look.kind == "close-up"
        count = from_input(rows, self._codes, place, look.input_size, size, limits, close, found)
        return found[:count]
