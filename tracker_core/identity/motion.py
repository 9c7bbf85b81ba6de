"""A track's motion: the position block of the Kalman filter in Han et al., eq. 6.

Times are in seconds. Variances are in units of the object's size (the root of its box's area) or,
for height and aspect, of their logarithms, so that one set of constants suits any object. Both
axes share one covariance.
"""

import numpy as np

from tracker_core.arrays import Doubles
from tracker_core.identity import table as t
from tracker_core.identity.table import mark_seen
from tracker_core.numeric.jit import kernel
from tracker_core.numeric.kalman import narrow, spread
from tracker_core.values import Box

STARTING_SPEED = 1.5
"""The spread of a new object's velocity."""
WANDER = 0.006
"""The variance that a calm object's position gains in a second, whatever its velocity."""
AGILITY = 0.05
"""The same for its velocity."""
TURNING = 0.03
"""What the velocity's variance also gains, as a share of the squared speed."""
HEIGHT_DRIFT = 0.02
ASPECT_DRIFT = 0.04
COASTING_SECONDS = 2.0
"""The time in which a missed track's velocity fades to 1/e, which bounds how far it coasts."""
VIGOUR_RATE = 0.25
"""How fast `VIGOUR` follows the surprise of measurements, of which 1 is usual."""
JUMP = 3.0
"""The surprise beyond which the prediction is doubted, and not the measurement."""

_MOST_SURPRISE = 10.0
_MOST_VIGOUR = 1000.0

Noise = tuple[float, float, float]
"""The variances of a measured box: position, height and aspect."""


def start(box: Box, noise: Noise) -> Doubles:
    """The row of an object first measured at `box`."""
    track = np.zeros(t.TRACK_COLUMNS)
    restart(track, box, noise)
    track[t.FIRST_X], track[t.FIRST_Y], track[t.VIGOUR] = *box.centre, 1.0
    return track


def restart(track: Doubles, box: Box, noise: Noise) -> None:
    """The object has turned up at `box`, which says nothing of its velocity."""
    place(track, box)
    track[t.VELOCITY_X] = track[t.VELOCITY_Y] = track[t.COVARIANCE] = 0.0
    track[t.POSITION_VARIANCE], track[t.HEIGHT_VARIANCE], track[t.ASPECT_VARIANCE] = noise
    track[t.VELOCITY_VARIANCE] = STARTING_SPEED**2


def place(track: Doubles, box: Box) -> None:
    """Put the object at `box`, and leave its velocity as it is."""
    track[t.X], track[t.Y] = box.centre
    track[t.WIDTH], track[t.HEIGHT] = box.width, box.height
    mark_seen(track)


@kernel
def predict(
    tracks: Doubles, interval: float, pace: float, patience: float, right: float, down: float
) -> None:
    """Move on with the camera and at constant velocity, which fades after `patience` unseen."""
    for track in tracks:
        track[t.AGE] += interval
        track[t.UNSEEN] += interval
        track[t.FRAMES_UNSEEN] += 1
        seconds, fade = interval * pace, 1.0
        missed = track[t.FRAMES_UNSEEN] > 1 and (track[t.MISSES] > 0 or track[t.DRAWN] > 0)
        if missed or track[t.UNSEEN] > patience:
            fade = np.exp(-seconds / COASTING_SECONDS)
            seconds = COASTING_SECONDS * (1 - fade)
        speed_squared = track[t.VELOCITY_X] ** 2 + track[t.VELOCITY_Y] ** 2
        speed_squared /= track[t.WIDTH] * track[t.HEIGHT]
        track[t.POSITION_VARIANCE], covariance, velocity_variance = spread(
            track[t.POSITION_VARIANCE],
            track[t.COVARIANCE],
            track[t.VELOCITY_VARIANCE],
            seconds,
            WANDER * track[t.VIGOUR],
            AGILITY * track[t.VIGOUR] + TURNING * speed_squared,
        )
        track[t.COVARIANCE], track[t.VELOCITY_VARIANCE] = (
            fade * covariance,
            fade * velocity_variance,
        )
        track[t.X] += right + track[t.VELOCITY_X] * seconds
        track[t.Y] += down + track[t.VELOCITY_Y] * seconds
        track[t.SEEN_X] += right
        track[t.SEEN_Y] += down
        track[t.VELOCITY_X] *= fade
        track[t.VELOCITY_Y] *= fade
        track[t.HEIGHT_VARIANCE] += HEIGHT_DRIFT * seconds
        track[t.ASPECT_VARIANCE] += ASPECT_DRIFT * seconds


@kernel
def correct(track: Doubles, x: float, y: float, width: float, height: float, noise: Noise) -> None:
    """Take in a measured box, given by its centre and size."""
    right, down = x - track[t.X], y - track[t.Y]
    total = track[t.POSITION_VARIANCE] + noise[0]
    surprise = (right * right + down * down) / (2 * total * track[t.WIDTH] * track[t.HEIGHT])
    vigour = track[t.VIGOUR] * np.exp(VIGOUR_RATE * (min(surprise, _MOST_SURPRISE) - 1))
    track[t.VIGOUR] = min(max(vigour, 1.0), _MOST_VIGOUR)
    doubted = track[t.POSITION_VARIANCE] + max(surprise / JUMP - 1, 0.0) * total
    after = narrow(doubted, track[t.COVARIANCE], track[t.VELOCITY_VARIANCE], noise[0])
    gain, velocity_gain = after[:2]
    track[t.POSITION_VARIANCE], track[t.COVARIANCE], track[t.VELOCITY_VARIANCE] = after[2:]
    track[t.X] += gain * right
    track[t.Y] += gain * down
    track[t.VELOCITY_X] += velocity_gain * right
    track[t.VELOCITY_Y] += velocity_gain * down

    taller, wider = reshaping(track[t.WIDTH], track[t.HEIGHT], width, height)
    height_gain = track[t.HEIGHT_VARIANCE] / (track[t.HEIGHT_VARIANCE] + noise[1])
    aspect_gain = track[t.ASPECT_VARIANCE] / (track[t.ASPECT_VARIANCE] + noise[2])
    track[t.HEIGHT] *= np.exp(height_gain * taller)
    track[t.WIDTH] *= np.exp(height_gain * taller + aspect_gain * wider)
    track[t.HEIGHT_VARIANCE] *= 1 - height_gain
    track[t.ASPECT_VARIANCE] *= 1 - aspect_gain
    mark_seen(track)


@kernel
def reshaping(
    width: float, height: float, new_width: float, new_height: float
) -> tuple[float, float]:
    """The change in the logarithms of a box's height and of its aspect."""
    taller = np.log(new_height / height)
    return taller, np.log(new_width / width) - taller
