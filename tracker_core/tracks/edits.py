"""Manual edits: boxes that a client drew, which are taken at their word."""

from dataclasses import replace

from tracker_core.clock import Moment
from tracker_core.timestep import Timestep
from tracker_core.tracks import motion
from tracker_core.tracks.estimate import NO_SOURCE, label_code
from tracker_core.tracks.options import EDITS, LIFE_CYCLE, MOTION
from tracker_core.tracks.track_set import TrackSet
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Box, Object


def place(
    tracks: TrackSet, step: Timestep, given: Object, track: Tracklet | None, noise: motion.Noise
) -> Tracklet:
    """Start a track on an object in this frame, or correct `track`."""
    track = track or _detected_at(tracks, given.box, 0.0)
    track = track or _start(tracks, given.box, step.moment, noise)
    _take_over(tracks, track, given)
    tracks.see(track, step, given.box, 1.0, 1.0)
    track.lost_at = None
    return track


def add(
    tracks: TrackSet, latest: Moment, given: Object, track: Tracklet | None, noise: motion.Noise
) -> Tracklet:
    """Start a track, or correct `track`, from a picture that is a little older than `latest`."""
    delay = EDITS.operator_delay
    if track is None and (detected := _detected_at(tracks, given.box, delay)):
        # Its detections say where it is now, which is better than where it was.
        _take_over(tracks, detected, replace(given, box=detected.box))
        return detected
    track = track or _start(tracks, given.box, latest, noise)
    _take_over(tracks, track, given, delay)
    track.box, track.last_seen = given.box, replace(latest, time=latest.time - delay)
    moved = tracks.estimates_of([track])
    motion.predict(moved, delay, 1.0, LIFE_CYCLE.lost_after, 0.0, 0.0)
    tracks.estimates[list(tracks).index(track)] = moved[0]
    track.confidence, track.just_added = LIFE_CYCLE.unseen_confidence, True
    track.estimate["frames_unseen"] = 0
    tracks.resume(track)
    return track


def relabel(track: Tracklet, label: str | None) -> None:
    """Give the track a label that its detections will not change. `None` leaves it to them."""
    track.label, track.label_is_fixed, track.last_report = label, label is not None, None


def _detected_at(
    tracks: TrackSet, box: Box, age: float, but: Tracklet | None = None
) -> Tracklet | None:
    """The detected track that was at `box`, now or up to `age` seconds ago."""
    best, most = None, EDITS.same_object_overlap
    for track in tracks:
        if track.drawn or track.status == "lost" or track is but:
            continue
        x, y, width, height, right, down, *_ = track.estimate.item()
        for ago in {0.0, age / 2, age}:
            overlap = box.overlap(Box.around(x - ago * right, y - ago * down, width, height))
            if overlap > most:
                best, most = track, overlap
    return best


def _start(tracks: TrackSet, box: Box, moment: Moment, noise: motion.Noise) -> Tracklet:
    beneath = [track for track in tracks if _is_drawn_at(track, box)]
    track = tracks.start(box, moment, noise)
    for other in beneath:
        other.may_overlap = track.may_overlap = True
    return track


def _is_drawn_at(track: Tracklet, box: Box) -> bool:
    followed = track.drawn and track.status != "lost" and track.lost_at is None
    return followed and box.overlap(track.box) > EDITS.allowed_overlap


def _take_over(tracks: TrackSet, track: Tracklet, given: Object, age: float = 0.0) -> None:
    """Make `track` a confirmed, drawn track at a box that may be `age` seconds old."""
    moved = given.box.overlap(track.estimated_box) < EDITS.same_object_overlap
    if moved and (other := _detected_at(tracks, given.box, age, but=track)):
        # The operator says that the object which this other track is on belongs to `track`.
        track.label_votes, track.estimate["label_code"] = (
            other.label_votes,
            other.estimate["label_code"],
        )
        tracks.end([other])
    track.estimate["drawn"], track.estimate["source"] = True, NO_SOURCE
    track.last_report = track.template = None
    track.corrections += 1
    if given.label is not None:
        relabel(track, given.label)
        if not track.label_votes:
            track.estimate["label_code"] = label_code(given.label)
    if given.ref is not None:
        track.ref = given.ref
    if moved:
        motion.restart(track.estimate, given.box, MOTION.drawn_noise)
    motion.place(track.estimate, given.box)
    tracks.confirm(track)
