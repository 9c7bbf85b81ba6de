"""Detectors by name."""

from tracker_core.detectors.motion.detector import MotionDetector
from tracker_core.detectors.network.detector import NetworkDetector
from tracker_core.detectors.options import DetectorOptions
from tracker_core.detectors.protocol import Detector
from tracker_core.networks.catalogue import MOTION, check_labels
from tracker_core.networks.detection import load_detector


def create_detector(name: str | None, options: DetectorOptions) -> Detector | None:
    """The session's own detector, if it has one. Raises `MissingWeightsError`."""
    if name is None:
        return None
    if name == MOTION:
        return MotionDetector()
    network = load_detector(name)
    check_labels(name, network.labels, options.labels)
    return NetworkDetector(name, network, options)
