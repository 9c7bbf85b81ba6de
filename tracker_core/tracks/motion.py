"""A track's motion: the position block of the Kalman filter in Han et al., eq. 6."""

import numpy as np

from tracker_core.arrays import Record, Records
from tracker_core.numeric.jit import kernel
from tracker_core.numeric.kalman import narrow, spread
from tracker_core.tracks.estimate import mark_seen
from tracker_core.tracks.options import MOTION
from tracker_core.values import Box

Noise = tuple[float, float, float]
"""The variances of a measured box: position, height and aspect."""


def start(track: Record, box: Box, noise: Noise) -> None:
    """Fill the zeroed estimate of an object that is first measured at `box`."""
    restart(track, box, noise)
    track["first_x"], track["first_y"] = box.centre
    track["noise_scale"] = 1.0


def restart(track: Record, box: Box, noise: Noise) -> None:
    """The object has turned up at `box`, which says nothing of its velocity."""
    place(track, box)
    track["velocity_x"] = track["velocity_y"] = track["covariance"] = 0.0
    track["position_variance"], track["height_variance"], track["aspect_variance"] = noise
    track["velocity_variance"] = MOTION.starting_speed**2
    track["growth"] = track["growth_covariance"] = 0.0
    track["growth_variance"] = MOTION.starting_growth**2


def place(track: Record, box: Box) -> None:
    """Put the object at `box`, and leave its velocity as it is."""
    track["x"], track["y"] = box.centre
    track["width"], track["height"] = box.width, box.height
    mark_seen(track)


@kernel
def predict(
    tracks: Records, interval: float, pace: float, coast_after: float, right: float, down: float
) -> None:
    """Move on with the camera and at constant velocity.

    The velocity fades once a track has been missed, or is unseen for `coast_after` seconds.
    """
    for track in tracks:
        track["x"] += right
        track["y"] += down
        track["age"] += interval
        track["seconds_unseen"] += interval
        track["seconds_unchecked"] += interval
        track["frames_unseen"] += 1
        seconds, fade = interval * pace, 1.0
        missed = track["frames_unseen"] > 1 and (track["misses"] > 0 or track["drawn"] > 0)
        if missed or track["seconds_unseen"] > coast_after:
            fade = np.exp(-seconds / MOTION.coasting_seconds)
            seconds = MOTION.coasting_seconds * (1 - fade)
        speed_squared = track["velocity_x"] ** 2 + track["velocity_y"] ** 2
        speed_squared /= track["width"] * track["height"]
        track["position_variance"], covariance, velocity_variance = spread(
            track["position_variance"],
            track["covariance"],
            track["velocity_variance"],
            seconds,
            MOTION.position_noise * track["noise_scale"],
            MOTION.velocity_noise * track["noise_scale"] + MOTION.manoeuvre_noise * speed_squared,
        )
        track["covariance"] = fade * covariance
        track["velocity_variance"] = fade * velocity_variance
        track["x"] += track["velocity_x"] * seconds
        track["y"] += track["velocity_y"] * seconds
        track["seen_x"] += right
        track["seen_y"] += down
        track["first_x"] += right
        track["first_y"] += down
        track["velocity_x"] *= fade
        track["velocity_y"] *= fade
        _predict_size(track, seconds)


@kernel
def _predict_size(track: Record, seconds: float) -> None:
    track["aspect_variance"] += MOTION.aspect_noise * seconds
    if track["drawn"] > 0 or track["frames_unseen"] > 1 or track["seconds_still"] > 0:
        track["growth"] *= np.exp(-seconds / MOTION.growth_seconds)
        track["growth_covariance"] = 0.0
        track["height_variance"] += MOTION.height_noise * seconds
        return
    track["height_variance"], track["growth_covariance"], track["growth_variance"] = spread(
        track["height_variance"],
        track["growth_covariance"],
        track["growth_variance"],
        seconds,
        MOTION.height_noise,
        MOTION.growth_noise,
    )
    factor = np.exp(track["growth"] * seconds)
    track["width"] *= factor
    track["height"] *= factor


@kernel
def loosen_at_border(tracks: Records, seconds: float, width: int, height: int) -> None:
    """Let the boxes that the frame's edge cuts off change size as fast as their objects move."""
    for track in tracks:
        if track["frames_unseen"] > 1:
            continue
        at_side = min(track["x"], width - track["x"]) < MOTION.border_reach * track["width"]
        at_end = min(track["y"], height - track["y"]) < MOTION.border_reach * track["height"]
        if at_side or at_end:
            # A detector often boxes only a part of what is in view there.
            wider = at_side * 2 * track["velocity_x"] * seconds / track["width"]
            taller = at_end * 2 * track["velocity_y"] * seconds / track["height"]
            track["height_variance"] += MOTION.border_noise * seconds + taller**2
            track["aspect_variance"] += MOTION.border_noise * seconds + taller**2 + wider**2


@kernel
def correct(track: Record, x: float, y: float, width: float, height: float, noise: Noise) -> None:
    """The measurement update, for a box given by its centre and size."""
    right, down = x - track["x"], y - track["y"]
    total = track["position_variance"] + noise[0]
    innovation = (right * right + down * down) / (2 * total * track["width"] * track["height"])
    growth = np.exp(MOTION.noise_scale_rate * (min(innovation, MOTION.most_innovation) - 1))
    track["noise_scale"] = min(max(track["noise_scale"] * growth, 1.0), MOTION.most_noise_scale)
    doubted = track["position_variance"] + max(innovation / MOTION.jump_innovation - 1, 0.0) * total
    after = narrow(doubted, track["covariance"], track["velocity_variance"], noise[0])
    gain, velocity_gain = after[:2]
    track["position_variance"], track["covariance"], track["velocity_variance"] = after[2:]
    track["x"] += gain * right
    track["y"] += gain * down
    track["velocity_x"] += velocity_gain * right
    track["velocity_y"] += velocity_gain * down

    taller, wider = reshaping(track["width"], track["height"], width, height)
    sized = narrow(
        track["height_variance"], track["growth_covariance"], track["growth_variance"], noise[1]
    )
    height_gain, growth_gain = sized[:2]
    track["height_variance"], track["growth_covariance"], track["growth_variance"] = sized[2:]
    track["growth"] += growth_gain * taller
    aspect_gain = track["aspect_variance"] / (track["aspect_variance"] + noise[2])
    track["height"] *= np.exp(height_gain * taller)
    track["width"] *= np.exp(height_gain * taller + aspect_gain * wider)
    track["aspect_variance"] *= 1 - aspect_gain
    mark_seen(track)


@kernel
def reshaping(
    width: float, height: float, new_width: float, new_height: float
) -> tuple[float, float]:
    """The change in the logarithms of a box's height and of its aspect."""
    taller = np.log(new_height / height)
    return taller, np.log(new_width / width) - taller
