"""The HTTP client. Importing it loads neither Numba nor OpenCV."""

from service.client.client import Client
from service.client.errors import (
    ApiError,
    ClientError,
    EventsMissedError,
    JobError,
    UnreachableError,
)
from service.client.inputs import detections_from_xyxy
from service.client.job import Job
from service.client.people import Match, Person, Visit
from service.client.session import Session
from tracker_core import Box, Detection, Event, FrameResult, Object, Track, TrackSummary
from tracker_core.networks import Model

__all__ = [
    "ApiError",
    "Box",
    "Client",
    "ClientError",
    "Detection",
    "Event",
    "EventsMissedError",
    "FrameResult",
    "Job",
    "JobError",
    "Match",
    "Model",
    "Object",
    "Person",
    "Session",
    "Track",
    "TrackSummary",
    "UnreachableError",
    "Visit",
    "detections_from_xyxy",
]
