"""The map from stored names to fields. A stored name is part of the format; a field's is not.

Each entry is a stored name, then `=` and the field's name where that differs. To rename a field,
change the right side. To add one, add it here and give older formats its value in `migrations`.
Models' arrays are named where they are declared, with `tracker_core.stored`.
"""

import numpy as np

from tracker_core.association.noise import NOISE_MODEL
from tracker_core.clock import Clock, Moment
from tracker_core.tracks.counted import Footprint, GroundFit, Passage, Path, Visit
from tracker_core.tracks.estimate import ESTIMATE
from tracker_core.tracks.events import PendingEvent
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Box


def _map(entries: str) -> dict[str, str]:
    return {entry.split("=")[0]: entry.split("=")[-1] for entry in entries.split()}


FIELDS: dict[type, dict[str, str]] = {
    Box: _map("x y width height"),
    Clock: _map("usual_interval now timestamp source intervals"),
    Footprint: _map("x y width height time"),
    GroundFit: _map("latest weight time x y time_spread x_trend y_trend speed"),
    Moment: _map("frame timestamp time"),
    Passage: _map("side x y through"),
    Path: _map(
        "last corrections entrance jump jump_sightings velocity_x velocity_y drift_x drift_y gone"
    ),
    PendingEvent: _map("type track_id label box line direction zone dwell"),
    Tracklet: _map(
        """key box first=first_seen last=last_seen best_frame best_box best_clarity id label ref
        status confidence visibility detection_index corrections awaited=just_added
        twinned=may_overlap regained=lost_at label_votes label_is_fixed roamed=global_search_frame
        looked=gallery_time visits passages path ground_fit"""
    ),
    Visit: _map("since label loitering"),
}
"""For each dataclass that is stored as a JSON object."""

COLUMNS: dict[np.dtype[np.void], dict[str, str]] = {
    ESTIMATE: _map(
        """x y width height velocity_x velocity_y seen_x seen_y first_x first_y detected_width
        detected_height position_variance covariance velocity_variance height_variance
        aspect_variance drift_variance noise_scale age seconds_unseen frames_unseen misses
        existence mean_logit label_code source seconds_unchecked seconds_still anchored growth
        growth_covariance growth_variance
        confirmed drawn"""
    ),
    NOISE_MODEL: _map("position height aspect clutter_rate best_score best_runs boxes runs"),
}
"""For each kind of record."""
