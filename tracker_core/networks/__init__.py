"""Neural networks: their weights, the one runtime, and the detectors and embedder that run on it.

The names here load neither the runtime, OpenCV nor Numba, so an API process may use them. The one
other public name is `added.add_detector`.
"""

from tracker_core.networks.catalogue import (
    MOTION,
    Model,
    check_labels,
    default_detector,
    detector_labels,
    list_models,
)
from tracker_core.networks.install import install_weights, weights_in
from tracker_core.networks.weights import (
    BUILT_IN,
    NANOTRACK,
    PEOPLE_VEHICLES,
    PERSON_EMBEDDER,
    model_folder,
    require_weights,
)

__all__ = [
    "BUILT_IN",
    "MOTION",
    "NANOTRACK",
    "PEOPLE_VEHICLES",
    "PERSON_EMBEDDER",
    "Model",
    "check_labels",
    "default_detector",
    "detector_labels",
    "install_weights",
    "list_models",
    "model_folder",
    "require_weights",
    "weights_in",
]
