"""Propagation: carrying detected tracks from one detection to the next with a small template."""

from typing import NamedTuple

import numpy as np

from tracker_core.appearance.template import capture, search
from tracker_core.arrays import Pixels, Record, Records
from tracker_core.frame import Frame
from tracker_core.numeric.jit import kernel
from tracker_core.timestep import Timestep
from tracker_core.tracks.estimate import mark_seen, shared_area
from tracker_core.tracks.motion import correct
from tracker_core.tracks.track_set import TrackSet
from tracker_core.tracks.tracklet import Tracklet


class PropagationOptions(NamedTuple):
    """Variances are in the units of `tracks.estimate`, and costs in grey levels."""

    least_match: float = 0.15
    """The template's match below which a track waits for its next detection."""
    least_match_if_missed: float = 0.3
    """The least match for a track that its detector has looked for and missed."""
    trusted_existence: float = 3.0
    """The existence that such a track needs too."""
    noise: float = 0.0007
    """The variance of a place that the template matches exactly."""
    drift_rate: float = 0.005
    """The variance that the template's error gains in a second, for a detection to correct."""
    unsure_noise: float = 10.0
    """How much larger both are if the template is no match at all."""
    crowded_noise: float = 4.0
    """How much larger both are if a track in front covers all of the box."""
    most_covered: float = 0.8
    """The share of the box that a track in front may cover."""
    search_slack: float = 0.005
    """Added to the predicted position's variance for the search."""
    still_cost: float = 7.0
    """The highest cost of an object that has not changed."""
    still_match: float = 0.6
    still_speed: float = 0.1
    """The highest speed, in sizes a second, of an object that stands still."""
    parked_after: float = 1.0
    """Seconds still after which a track is searched for only once in `parked_interval`."""
    parked_interval: float = 0.2
    rigid_shape: float = 1e6
    """The variance of the template's height and aspect, of which it says nothing."""


OPTIONS = PropagationOptions()


def remember(frame: Frame, track: Tracklet) -> None:
    """Take the track's template from where its estimate is."""
    track.template = capture(frame.image, *track.estimate.item()[:4])


def propagate(step: Timestep, frame: Frame, tracks: TrackSet) -> list[Tracklet]:
    """Look for each track that has a template and no box in this frame. Returns those found."""
    found, estimates = [], tracks.estimates
    for index, track in enumerate(tracks):
        if track.template is not None and not track.seen_now:
            confidence = _follow(estimates, index, frame.image, track.template, step.interval)
            if confidence > 0:
                tracks.see(track, step, track.estimated_box, confidence, track.visibility, 0.0)
                found.append(track)
    return found


@kernel
def _follow(tracks: Records, index: int, image: Pixels, template: Pixels, interval: float) -> float:
    """Correct one track by its template. Returns the confidence, or 0 if it was not found."""
    track = tracks[index]
    if _may_rest(track, interval):
        track["seconds_still"] += interval
        track["x"], track["y"] = track["seen_x"], track["seen_y"]
        mark_seen(track)
        return _existence_chance(track)
    width, height = track["width"], track["height"]
    size = np.sqrt(width * height)
    spread = size * np.sqrt(track["position_variance"] + OPTIONS.search_slack)
    x, y, cost, match = search(image, template, track["x"], track["y"], width, height, spread)
    covered = _covered(tracks, index)
    unchanged = cost <= OPTIONS.still_cost and match >= OPTIONS.still_match
    if unchanged and track["anchored"] > 0:
        # The detector saw the object in these very pixels, so its misses of them say nothing.
        track["existence"] = max(track["existence"], OPTIONS.trusted_existence)
    elif not _is_credible(track, match, covered):
        track["seconds_still"] = 0
        return 0.0
    scale = 1 + OPTIONS.unsure_noise * (1 - match) + OPTIONS.crowded_noise * covered
    rigid = OPTIONS.rigid_shape
    correct(track, x, y, width, height, (scale * OPTIONS.noise, rigid, rigid))
    speed = np.hypot(track["velocity_x"], track["velocity_y"]) / size
    still = unchanged and speed <= OPTIONS.still_speed
    track["seconds_still"] = track["seconds_still"] + interval if still else 0.0
    if not still:
        track["drift_variance"] += scale * OPTIONS.drift_rate * interval
    return _existence_chance(track) * min(0.5 + match, 1.0)


@kernel
def _existence_chance(track: Record) -> float:
    return float(1 / (1 + np.exp(-track["existence"])))


@kernel
def _may_rest(track: Record, interval: float) -> bool:
    """Whether a parked track was checked within the present `parked_interval`."""
    still, every = track["seconds_still"], OPTIONS.parked_interval
    return bool(still >= OPTIONS.parked_after and still // every == (still + interval) // every)


@kernel
def _is_credible(track: Record, match: float, covered: float) -> bool:
    if covered > OPTIONS.most_covered:
        return False
    if track["misses"] == 0:
        return match >= OPTIONS.least_match
    trusted = track["existence"] >= OPTIONS.trusted_existence
    return bool(trusted and match >= OPTIONS.least_match_if_missed)


@kernel
def _covered(tracks: Records, index: int) -> float:
    """The largest share of a track's box that a track in view covers, which reaches lower."""
    track, most = tracks[index], 0.0
    for other in tracks:
        in_view = other["confirmed"] > 0 and other["frames_unseen"] <= 1
        if in_view and other["y"] + other["height"] / 2 > track["y"] + track["height"] / 2:
            most = max(most, shared_area(track, other))
    return float(most / (track["width"] * track["height"]))
