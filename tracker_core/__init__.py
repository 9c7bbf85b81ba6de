"""Arrays in, tracks out. Knows nothing of HTTP, Redis or video files."""

from importlib import import_module
from typing import TYPE_CHECKING

from tracker_core.counting.counters import MEASURES, Counter, as_counts, gains_of
from tracker_core.counting.periods import INTERVALS, Periods
from tracker_core.errors import (
    InvalidBoxError,
    InvalidInputError,
    MissingWeightsError,
    StateError,
    TrackerError,
    UnknownTrackError,
)
from tracker_core.geometry import check_box
from tracker_core.storage.parts import is_appearance
from tracker_core.time_zones import local_time, zone_named
from tracker_core.tracks.numbering import Numbering
from tracker_core.values import (
    Box,
    Caution,
    Detection,
    Event,
    EventType,
    FrameResult,
    GroundEvent,
    GroundTrack,
    Object,
    PersonEvent,
    Position,
    Track,
    TrackSummary,
    Velocity,
)

if TYPE_CHECKING:
    from tracker_core.counting.heat import HeatMap
    from tracker_core.networks.install import install_weights
    from tracker_core.networks.weights import require_weights
    from tracker_core.people.signatures import signature_of
    from tracker_core.settings import Line, Settings, Zone
    from tracker_core.storage.engine_migrations import settings_from_version_1
    from tracker_core.tracker import Tracker
    from tracker_core.warm import warm_up

# These load pydantic, OpenCV or Numba, which a client or an API process should not pay for.
_LAZY = {
    "HeatMap": "counting.heat",
    "Line": "settings",
    "Settings": "settings",
    "Tracker": "tracker",
    "Zone": "settings",
    "install_weights": "networks.install",
    "require_weights": "networks.weights",
    "settings_from_version_1": "storage.engine_migrations",
    "signature_of": "people.signatures",
    "warm_up": "warm",
}

__all__ = [
    "INTERVALS",
    "MEASURES",
    "Box",
    "Caution",
    "Counter",
    "Detection",
    "Event",
    "EventType",
    "FrameResult",
    "GroundEvent",
    "GroundTrack",
    "HeatMap",
    "InvalidBoxError",
    "InvalidInputError",
    "Line",
    "MissingWeightsError",
    "Numbering",
    "Object",
    "Periods",
    "PersonEvent",
    "Position",
    "Settings",
    "StateError",
    "Track",
    "TrackSummary",
    "Tracker",
    "TrackerError",
    "UnknownTrackError",
    "Velocity",
    "Zone",
    "as_counts",
    "check_box",
    "gains_of",
    "install_weights",
    "is_appearance",
    "local_time",
    "require_weights",
    "settings_from_version_1",
    "signature_of",
    "warm_up",
    "zone_named",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
