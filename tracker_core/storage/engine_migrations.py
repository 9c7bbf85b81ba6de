"""Bringing the options and models of `fused` and `neural` from format 1 to format 2."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tracker_core.storage.encoding import read_array, write_array

_PREDICTORS_1 = {"fused": 21, "neural": 22}
_SEARCH_STATE_2 = {
    "inside": 0.0,  # Unknown. So a box that the frame's edge has always cut is not leaving.
    "exited": 0.0,
    "stranger": -1.0,
    "confidence": 0.9,
    "angle": 0.0,
    "turn_evidence": 0.0,
    "own_width": 1.0,
    "own_height": 1.0,
    "unchecked": 0.0,
    "steady": 0.0,
    "last_quality": 0.0,
    "last_confidence": 0.0,
    "last_visibility": 1.0,
}
_SIGNATURE_LENGTH, _TYPICAL_CLOSENESS = 2592, 2.4


def settings_from_version_1(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings that release 0.1.0 stored, as valid ones that mean the same."""
    options = options_from_version_1(settings["engine"], settings["engine_options"])
    return {**settings, "engine_options": options}


def options_from_version_1(engine: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Version 1 took a missing confidence weight as 0, and ignored one too many."""
    if engine not in _PREDICTORS_1 or "confidence_weights" not in options:
        return dict(options)
    count = _PREDICTORS_1[engine]
    return {**options, "confidence_weights": [*options["confidence_weights"], *[0] * count][:count]}


def migrate_model(engine: str, folder: str, parts: dict[str, bytes]) -> None:
    """Bring the parts of the model in `folder` to version 2, in place."""
    if engine not in _PREDICTORS_1:
        return
    del parts[f"{folder}/first_filter"]
    state = read_array(parts[f"{folder}/bearings"])
    arrays = {
        "bearings": np.array([*state, *_SEARCH_STATE_2.values()]),
        # A signature of no views counts for nothing, until the next sure sighting starts it.
        "signature": np.zeros(_SIGNATURE_LENGTH, np.uint16),
        "scene": np.zeros((0, 0), np.uint8),
        "signature_history": np.array([0.0, _TYPICAL_CLOSENESS]),
    }
    parts |= {f"{folder}/{name}": write_array(array) for name, array in arrays.items()}
