"""A session's tracks, and their life cycle.

    start ─▶ tentative ─confirm─▶ tracking ◀─see── occluded ──age─▶ lost ─expire─▶ ended
                                     └───────age──────▲              │
                                     ▲───────────────see─────────────┘

A tentative track goes through the same statuses, but has no id and causes no events.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from tracker_core.arrays import Records
from tracker_core.clock import Moment
from tracker_core.geometry import scale
from tracker_core.timestep import Timestep
from tracker_core.tracks import motion
from tracker_core.tracks.estimate import ESTIMATE, HORIZONTAL, VERTICAL
from tracker_core.tracks.events import PendingEvent
from tracker_core.tracks.numbering import Numbering
from tracker_core.tracks.options import LIFE_CYCLE
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Box, EventType


class TrackSet:
    """The current tracks, oldest first, with their estimates side by side for the kernels."""

    def __init__(self, tracks: Sequence[Tracklet] = (), estimates: Records | None = None) -> None:
        self.last_key = self.last_id = 0
        self.numbering = Numbering()
        self.events: list[PendingEvent] = []
        """What has happened to the tracks since the latest result."""
        self._tracks = list(tracks)
        self._ended: list[Tracklet] = []
        self._allocate(np.zeros(0, ESTIMATE) if estimates is None else estimates)

    def __iter__(self) -> Iterator[Tracklet]:
        return iter(self._tracks)

    def __len__(self) -> int:
        return len(self._tracks)

    def __getitem__(self, index: int) -> Tracklet:
        return self._tracks[index]

    @property
    def estimates(self) -> Records:
        """Each track's `estimate`, as one array that is valid until a track starts or ends."""
        return self._buffer[: len(self._tracks)]

    def predict(self, step: Timestep, camera_shift: tuple[float, float]) -> None:
        """Move every track on to a new frame, by the camera's motion and by its own."""
        coast_after = max(LIFE_CYCLE.lost_after, 2 * step.usual_interval)
        motion.predict(self.estimates, step.interval, step.pace, coast_after, *camera_shift)
        motion.loosen_at_border(self.estimates, step.interval * step.pace, *step.size)
        for track in self._tracks:
            track.detection_index = None
            if track.just_added:
                # It may have been added at the very end of a pause, which must not age it.
                track.estimate["seconds_unseen"] -= step.interval
                track.just_added = False

    def rescale(self, across: float, down: float) -> None:
        """Carry the tracks into a picture that is `across` times as wide, `down` times as high."""
        for names, factor in (HORIZONTAL, across), (VERTICAL, down):
            for name in names:
                self.estimates[name] *= factor
        for track in self._tracks:
            track.box, track.last_report = scale(track.box, across, down), None
            if track.path:
                track.path.rescale(across, down)

    def start(self, box: Box, moment: Moment, noise: motion.Noise) -> Tracklet:
        """A new, tentative track."""
        if len(self._tracks) == len(self._buffer):
            self._allocate(self.estimates)
        self.last_key += 1
        track = Tracklet(self.last_key, box, moment, moment, moment.frame, box)
        track.estimate = self._buffer[len(self._tracks)]
        motion.start(track.estimate, box, noise)
        self._tracks.append(track)
        return track

    def confirm(self, track: Tracklet) -> int:
        """Give a track its id, unless it has one. From now on it is reported."""
        if track.id is None:
            track.id = self.numbering.id_at(track.estimated_box, self.last_id)
            self.last_id = max(self.last_id, track.id)
            track.estimate["confirmed"] = True
            self._announce(track, "track_started")
        return track.id

    def see(
        self,
        track: Tracklet,
        step: Timestep,
        box: Box,
        confidence: float,
        visibility: float,
        clearness: float = 1.0,
    ) -> None:
        """The track was found at `box`, which its estimate has already taken in."""
        if track.status == "lost":
            track.lost_at, track.last_report = track.last_seen.time, None
            self._announce(track, "track_recovered")
        track.status, track.last_seen = "tracking", step.moment
        track.box, track.confidence, track.visibility = box, confidence, visibility
        track.keep_if_best_view(step.size, clearness)

    def resume(self, track: Tracklet) -> None:
        """An operator has pointed at a track that no frame has shown yet."""
        if track.status == "lost":
            self._announce(track, "track_recovered")
        track.status, track.last_report = "occluded", None

    def age(self) -> None:
        """Mark the tracks that nothing has found in this frame as occluded or lost."""
        for track in self._tracks:
            if track.status == "lost" or track.seen_now:
                continue
            track.box = track.estimated_box
            if track.estimate["seconds_unseen"] < LIFE_CYCLE.lost_after:
                track.status = "occluded"
                track.confidence = min(track.confidence, LIFE_CYCLE.unseen_confidence)
                continue
            track.status, track.confidence, track.visibility = "lost", 0.0, 0.0
            self._announce(track, "track_lost")
            track.template = None
            if not track.drawn:
                track.model = None

    def expire(self, now: float, forget_after: float) -> None:
        """End the tracks that have been unseen for so many seconds, and any that are too many.

        A pause is no evidence of absence, so a track must also have been looked for and missed.
        """
        overdue = (track for track in self._tracks if now - track.last_seen.time >= forget_after)
        searched = min(forget_after, LIFE_CYCLE.lost_after)
        self.end([track for track in overdue if _was_missed(track, searched)])
        if (excess := len(self._tracks) - LIFE_CYCLE.most_tracks) > 0:
            detected = (track for track in self._tracks if not track.drawn)
            self.end(sorted(detected, key=lambda one: (one.last_seen.time, -one.key))[:excess])

    def end(self, tracks: Sequence[Tracklet]) -> None:
        """Remove these tracks, which leave their zones first."""
        if not tracks:
            return
        for track in tracks:
            self.events += [track.leave_zone(zone) for zone in list(track.visits)]
            self._announce(track, "track_ended")
        self._ended += tracks
        gone = set(tracks)
        staying = [track not in gone for track in self._tracks]
        estimates = self.estimates[staying]
        self._tracks = [track for track in self._tracks if track not in gone]
        self._allocate(estimates)

    def pop_ended(self) -> list[Tracklet]:
        """The tracks, tentative ones too, that have ended since the previous call."""
        ended, self._ended = self._ended, []
        return ended

    def estimates_of(self, tracks: Iterable[Tracklet]) -> Records:
        """A copy of these tracks' estimates, as one array."""
        return np.frombuffer(bytearray().join(one.estimate.tobytes() for one in tracks), ESTIMATE)

    def _allocate(self, estimates: Records) -> None:
        self._buffer = np.zeros(2 * len(estimates) + 8, ESTIMATE)
        self._buffer[: len(estimates)] = estimates
        for track, estimate in zip(self._tracks, self.estimates, strict=True):
            track.estimate = estimate

    def _announce(self, track: Tracklet, kind: EventType) -> None:
        if track.id is not None:
            self.events.append(track.event(kind))


def _was_missed(track: Tracklet, seconds: float) -> bool:
    """Whether a track was not found in the previous frame, nor in so many seconds of footage."""
    estimate = track.estimate
    return bool(estimate["frames_unseen"] > 1 and estimate["seconds_unseen"] >= seconds - 1e-9)
