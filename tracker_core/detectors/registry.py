"""Detectors by name."""

from tracker_core.detectors.motion.detector import MotionDetector
from tracker_core.detectors.protocol import Detector


def create_detector(name: str | None) -> Detector | None:
    """The session's own detector, if it has one."""
    return None if name is None else MotionDetector()
