"""What a detector's run does to the tracks: it corrects, starts, confirms and ends them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracker_core.appearance.protocol import Appearance
from tracker_core.arrays import Doubles, Floats, Record, Records
from tracker_core.association import noise
from tracker_core.association.affinity import motion_affinity
from tracker_core.association.assignment import assign
from tracker_core.association.coverage import covered, distinct
from tracker_core.association.measurement import measure
from tracker_core.association.options import EXISTENCE, MEASUREMENT
from tracker_core.detectors.protocol import CLIENT, DetectorRun
from tracker_core.networks.catalogue import MOTION
from tracker_core.timestep import Timestep
from tracker_core.tracks.estimate import CLIENT_SOURCE, OWN_SOURCE, box_of, label_code
from tracker_core.tracks.track_set import TrackSet
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Box

Review = Callable[[Records, Doubles], Doubles]
"""From a run's boxes and their (tracks, boxes) affinities, to better affinities."""


@dataclass(slots=True)
class DetectorHistory:
    """What a session has learnt from the runs of one detector."""

    noise_model: Record = field(default_factory=noise.prior)
    idle_frames: int | None = None
    """The frames since its latest run; None before the first."""

    def next_frame(self) -> None:
        if self.idle_frames is not None:
            self.idle_frames += 1


class Detected(NamedTuple):
    """A track, and the detection that it took or started from."""

    track: Tracklet
    box: Box
    feature: Floats | None
    """What the box shows, if that is the track's object clear of others, and so can be learnt."""


def associate(
    step: Timestep,
    run: DetectorRun,
    history: DetectorHistory,
    tracks: TrackSet,
    appearance: Appearance,
    excludes: Callable[[Box], bool] = lambda _: False,
    unplaced: NDArray[np.bool_] | None = None,
    review: Review | None = None,
) -> list[Detected]:
    """Apply one run of a detector, and return the tracks that it found.

    Args:
        excludes: Whether no track may be confirmed at a box.
        unplaced: For each box, whether its object may be elsewhere in this frame's pixels.
        review: Has the last word on the affinities.
    """
    stride, history.idle_frames = history.idle_frames or 1, 0
    source, model = CLIENT_SOURCE if run.source == CLIENT else OWN_SOURCE, history.noise_model
    boxes, kept = run.found.boxes, distinct(run.found.boxes)
    if np.count_nonzero(kept) < len(boxes):
        boxes, unplaced = boxes[kept], None if unplaced is None else unplaced[kept]
    noise.learn_scores(model, boxes)
    matches, features = _match(step, boxes, unplaced, model, tracks, appearance, review)

    earlier, estimates = list(tracks), tracks.estimates
    looked_for = covered(estimates, run, source)
    outcomes = measure(estimates, looked_for, boxes, matches, model, source, stride).tolist()
    found, best_score = [], float(model["best_score"])
    rows = zip(boxes.tolist(), matches.tolist(), outcomes, features, strict=True)
    for column, (detection, match, outcome, feature) in enumerate(rows):
        (row, _, crowding, occlusion, _), (_, _, _, _, _, score, index) = match, detection
        x, y, width, height, existence, confidence, age, moved = outcome
        box = Box(x, y, width, height)
        if row >= 0:
            track = earlier[row]
        elif existence >= EXISTENCE.least:
            track = tracks.start(box, step.moment, noise.box_noise(model, 1.0))
            track.estimate["source"], track.estimate["existence"] = source, existence
            track.estimate["mean_logit"] = noise.score_logit(model, score)
        else:
            continue
        _label(track, run, int(index), score)
        if track.id is None and existence >= EXISTENCE.confirm_at:
            # An unplaced track's next box will give it a velocity, and so a place.
            placed = row >= 0 or unplaced is None or not unplaced[column]
            allowed = placed and run.confirms(track) and not excludes(box)
            if allowed and tracks.numbering.admits(box):
                tracks.confirm(track)
        if moved:
            clearness = _clearness(min(score / best_score, 1.0), crowding, age)
            if feature is not None and appearance.knows(track.key):
                distance = appearance.distance(track.key, feature)
                clearness /= 1 + (distance / MEASUREMENT.typical_distance) ** 2
            tracks.see(track, step, box, confidence, 1 - occlusion, clearness)
        clear = crowding < MEASUREMENT.clear_below or row < 0
        found.append(Detected(track, Box.around(*detection[:4]), feature if clear else None))
    tracks.end([track for track in earlier if track.id is None and _is_refuted(track)])
    return found


def _match(
    step: Timestep,
    boxes: Records,
    unplaced: NDArray[np.bool_] | None,
    noise_model: Record,
    tracks: TrackSet,
    appearance: Appearance,
    review: Review | None,
) -> tuple[Records, list[Floats | None]]:
    """A match for each box, and its feature where the frame's pixels show its object."""
    estimates, frame = tracks.estimates, step.frame
    affinity = motion_affinity(estimates, boxes, noise_model, step.area, appearance.most_affinity)
    features: list[Floats | None] = [None] * len(boxes)
    columns = range(len(boxes)) if unplaced is None else np.flatnonzero(~unplaced).tolist()
    if frame and columns:
        shown = np.array([appearance.describe(frame, box_of(boxes[one])) for one in columns])
        keys = [track.key for track in tracks]
        affinity[:, columns] = appearance.rescore(keys, shown, affinity[:, columns])
        for column, feature in zip(columns, shown, strict=True):
            features[column] = feature
    return assign(estimates, boxes, review(boxes, affinity) if review else affinity), features


def _clearness(score: float, crowding: float, age: float) -> float:
    """How clear a view is, from 0 to 1. A young track has few other views to judge it by."""
    return float(score**MEASUREMENT.clear_score_power * (1 - crowding) * min(age + 0.1, 1.0))


def _label(track: Tracklet, run: DetectorRun, index: int, score: float) -> None:
    """Let the run's detection with this index name the track, and vote for its label."""
    label = run.found.labels[index] if index >= 0 else None
    if run.source == CLIENT:
        track.detection_index = index
    if label is not None:
        if track.vote(str(label), score):
            track.estimate["label_code"] = label_code(track.voted_label)
    elif run.source == MOTION and track.label is None and not track.drawn:
        track.label = MOTION


def _is_refuted(track: Tracklet) -> bool:
    """Whether the detector has missed a tentative track too often."""
    misses, existence = track.estimate["misses"], track.estimate["existence"]
    return bool(misses > EXISTENCE.most_misses or (misses and existence <= EXISTENCE.least))
