"""Everything that a session remembers."""

from dataclasses import dataclass, field

from tracker_core.appearance.protocol import Appearance
from tracker_core.association.trail import Trail
from tracker_core.association.update import DetectorHistory
from tracker_core.clock import Clock, Moment
from tracker_core.counting.totals import Totals
from tracker_core.detectors.protocol import Detector
from tracker_core.features.camera_motion import CameraMotion
from tracker_core.people.memory import Memory
from tracker_core.tracks.track_set import TrackSet
from tracker_core.values import Size


@dataclass(slots=True)
class SessionState:
    clock: Clock
    appearance: Appearance
    detector: Detector | None
    moment: Moment | None = None
    """The latest frame."""
    size: Size | None = None
    last_event_id: int = 0
    tracks: TrackSet = field(default_factory=TrackSet)
    client_history: DetectorHistory = field(default_factory=DetectorHistory)
    own_history: DetectorHistory = field(default_factory=DetectorHistory)
    """What has been learnt of the caller's detector, and of the session's own."""
    trail: Trail | None = None
    totals: Totals = field(default_factory=Totals)
    camera: CameraMotion = field(default_factory=CameraMotion)
    memory: Memory = field(default_factory=Memory)
