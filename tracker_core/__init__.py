"""Arrays in, tracks out. Knows nothing of HTTP, Redis or video files."""

from tracker_core.errors import (
    InvalidBoxError,
    InvalidInputError,
    MissingWeightsError,
    StateError,
    TrackerError,
    UnknownTrackError,
)
from tracker_core.values import (
    Box,
    Detection,
    Event,
    FrameResult,
    Object,
    Track,
    TrackSummary,
    Velocity,
)

__all__ = [
    "Box",
    "Detection",
    "Event",
    "FrameResult",
    "InvalidBoxError",
    "InvalidInputError",
    "MissingWeightsError",
    "Object",
    "StateError",
    "Track",
    "TrackSummary",
    "TrackerError",
    "UnknownTrackError",
    "Velocity",
]
