"""A track's estimate: the numbers of it that compiled kernels work on, as one record.

Lengths are in pixels and times in seconds. Variances are in units of the object's size (the root
of its box's area) or, for height and aspect, of their logarithms, so that one set of constants
suits any object. Both axes share one covariance.
"""

import zlib

import numpy as np

from tracker_core.arrays import Record
from tracker_core.numeric.jit import kernel
from tracker_core.tracks.options import LIFE_CYCLE
from tracker_core.values import Box, shared_length

ESTIMATE = np.dtype(
    [
        # The box, by its centre. Detections start with the same four fields.
        ("x", "f8"),
        ("y", "f8"),
        ("width", "f8"),
        ("height", "f8"),
        ("velocity_x", "f8"),
        ("velocity_y", "f8"),
        # Where it was last seen, moved by the camera's motion since.
        ("seen_x", "f8"),
        ("seen_y", "f8"),
        # Where it started, moved in the same way.
        ("first_x", "f8"),
        ("first_y", "f8"),
        # The size of its latest detection; 0 if it has had none.
        ("detected_width", "f8"),
        ("detected_height", "f8"),
        ("position_variance", "f8"),
        ("covariance", "f8"),
        ("velocity_variance", "f8"),
        ("height_variance", "f8"),
        ("aspect_variance", "f8"),
        # The rate of change of the logarithm of a detected track's size, as it nears or recedes.
        ("growth", "f8"),
        ("growth_covariance", "f8"),
        ("growth_variance", "f8"),
        # What following by pixels may have added to the position's error since the latest run.
        ("drift_variance", "f8"),
        # Multiplies the process noise: a walker's stays near 1, a bouncing ball's grows.
        ("noise_scale", "f8"),
        ("age", "f8"),
        ("seconds_unseen", "f8"),
        ("frames_unseen", "f8"),
        # The detector's runs that have missed it since its latest detection.
        ("misses", "f8"),
        # The log-odds, from its detections, that it is a real object.
        ("existence", "f8"),
        # The running mean of its detections' score logits.
        ("mean_logit", "f8"),
        # A number for the label of its detections; 0 for none.
        ("label_code", "f8"),
        ("source", "f8"),
        # Seconds since a run of its source last looked where it is.
        ("seconds_unchecked", "f8"),
        # Seconds for which its template has found it unmoved and unchanged.
        ("seconds_still", "f8"),
        # Whether its latest detection vouches for those pixels for as long as they stay unchanged.
        ("anchored", "f8"),
        ("confirmed", "f8"),
        ("drawn", "f8"),
    ]
)

shared_span = kernel(shared_length)

NO_SOURCE, OWN_SOURCE, CLIENT_SOURCE = range(3)
"""The detectors that a track may belong to, the weakest claim first. Only the runs of a track's
own source can miss it; those of any can, if it has none."""

HORIZONTAL = "x", "width", "velocity_x", "seen_x", "first_x", "detected_width"
VERTICAL = "y", "height", "velocity_y", "seen_y", "first_y", "detected_height"
"""The fields that are in pixels, along each axis."""


def label_code(label: str) -> int:
    """The number, above 0, by which kernels compare labels."""
    return 1 + zlib.crc32(label.encode())


def box_of(record: Record) -> Box:
    """The box of an estimate or of a detection."""
    return Box.around(*record.item()[:4])


@kernel
def travel(track: Record) -> float:
    """How far a track is from where it started, in units of its size."""
    distance = np.hypot(track["x"] - track["first_x"], track["y"] - track["first_y"])
    return float(distance / np.sqrt(track["width"] * track["height"]))


@kernel
def mark_seen(track: Record) -> None:
    """The track has been found in this frame, where its estimate says."""
    track["seen_x"], track["seen_y"] = track["x"], track["y"]
    track["seconds_unseen"] = track["frames_unseen"] = 0


@kernel
def is_long_unseen(track: Record) -> bool:
    """Whether the track was missed in the previous frame, and is lost unless it is found now."""
    return bool(track["frames_unseen"] > 1 and track["seconds_unseen"] >= LIFE_CYCLE.lost_after)


@kernel
def shared_area(one: Record, other: Record) -> float:
    """The area common to the boxes of two estimates or detections."""
    x, y, wide, high = one["x"], one["y"], one["width"] / 2, one["height"] / 2
    u, v, across, down = other["x"], other["y"], other["width"] / 2, other["height"] / 2
    return shared_span(x - wide, x + wide, u - across, u + across) * shared_span(
        y - high, y + high, v - down, v + down
    )


@kernel
def overlap(one: Record, other: Record) -> float:
    """The intersection over union of the boxes of two estimates or detections."""
    shared = shared_area(one, other)
    return float(
        shared / (one["width"] * one["height"] + other["width"] * other["height"] - shared)
    )
