"""What a detector's run does to the tracks: it corrects, starts, confirms and ends them."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tracker_core.appearance.protocol import Appearance
from tracker_core.arrays import Floats, Record, Records
from tracker_core.association import noise
from tracker_core.association.affinity import motion_affinity
from tracker_core.association.assignment import assign
from tracker_core.association.measurement import measure
from tracker_core.association.options import EXISTENCE, MEASUREMENT
from tracker_core.detectors.motion.detector import MOTION, has_moved
from tracker_core.detectors.protocol import DetectorRun
from tracker_core.timestep import Timestep
from tracker_core.tracks.estimate import box_of
from tracker_core.tracks.track_set import TrackSet
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Box


@dataclass(slots=True)
class DetectorHistory:
    """What a session has learnt from its detector's runs."""

    last_frame: int | None = None
    """The frame of the latest run."""
    noise_model: Record = field(default_factory=noise.prior)


class ClearView(NamedTuple):
    """A box that shows a track's object clear of others, and so can be learnt."""

    track: Tracklet
    box: Box
    feature: Floats
    stride: int
    """Frames between this detection's run and the one before."""


def associate(
    step: Timestep,
    run: DetectorRun,
    history: DetectorHistory,
    tracks: TrackSet,
    appearance: Appearance,
) -> list[ClearView]:
    """Apply one run of a detector. Returns the views that it gave of tracks clear of others."""
    stride = 1 if history.last_frame is None else run.moment.frame - history.last_frame
    history.last_frame = run.moment.frame
    earlier, boxes, noise_model = list(tracks), run.found.boxes, history.noise_model
    noise.learn_scores(noise_model, boxes)
    matches, features = _match(step, boxes, noise_model, tracks, appearance)
    placed = {track for track in earlier if track.seen_now}
    outcomes = measure(tracks.estimates, boxes, matches, noise_model, stride).tolist()

    views = []
    for column, (match, outcome) in enumerate(zip(matches.tolist(), outcomes, strict=True)):
        (row, _, crowding, occlusion, _), (*place, existence, confidence) = match, outcome
        box, detection = Box(*place), boxes[column]
        if row >= 0:
            track = earlier[row]
        elif existence >= EXISTENCE.least:
            track = _start(tracks, step, box, detection, existence, noise_model)
        else:
            continue
        index = int(detection["index"])
        if index >= 0:
            track.detection_index = index
            if track.label in (None, MOTION):
                track.label = run.found.labels[index] or track.label
        elif track.label is None and not track.drawn:
            track.label = MOTION
        tentative = track.id is None and existence >= EXISTENCE.confirm_at
        if tentative and (index >= 0 or has_moved(track, step.area)):
            tracks.confirm(track)
        if track not in placed:
            tracks.see(track, step, box, confidence, 1 - occlusion)
        if features is not None and (crowding < MEASUREMENT.clear_below or row < 0):
            views.append(ClearView(track, box_of(detection), features[column], stride))
    tracks.end([track for track in earlier if track.id is None and _is_refuted(track)])
    return views


def _match(
    step: Timestep, boxes: Records, noise_model: Record, tracks: TrackSet, appearance: Appearance
) -> tuple[Records, Floats | None]:
    """A match for each box, and the boxes' features if the frame has pixels."""
    estimates, frame, features = tracks.estimates, step.frame, None
    if frame:
        estimates["position_variance"] += estimates["drift_variance"]
        estimates["drift_variance"] = 0
    affinity = motion_affinity(estimates, boxes, noise_model, step.area, appearance.most_affinity)
    if frame and len(boxes):
        features = np.array([appearance.describe(frame, box_of(box)) for box in boxes])
        affinity = appearance.rescore([track.key for track in tracks], features, affinity)
    return assign(estimates, boxes, affinity), features


def _start(
    tracks: TrackSet, step: Timestep, box: Box, detection: Record, existence: float, model: Record
) -> Tracklet:
    track = tracks.start(box, step.moment, noise.box_noise(model, 1.0))
    track.estimate["label_code"], track.estimate["existence"] = detection["label_code"], existence
    track.estimate["mean_logit"] = noise.score_logit(model, detection["score"])
    return track


def _is_refuted(track: Tracklet) -> bool:
    """Whether the detector has missed a tentative track too often."""
    misses, existence = track.estimate["misses"], track.estimate["existence"]
    return not track.seen_now and (misses > EXISTENCE.most_misses or existence <= EXISTENCE.least)
