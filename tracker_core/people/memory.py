"""What a session remembers of its tracks under `remember`: signatures, pictures and people."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import orjson

from tracker_core.arrays import Floats, Pixels, Record
from tracker_core.frame import Frame
from tracker_core.networks.embedding import Embedder
from tracker_core.networks.weights import INSTALL_CURE
from tracker_core.people.options import MATCH, VIEWS
from tracker_core.people.signatures import PERSON, crop, describe, find_embedder, kind_of
from tracker_core.people.site import Site, count_people, recognise
from tracker_core.people.views import view_weight
from tracker_core.people.visits import EMBEDDING, LENGTH, NO_PERSON, VISIT, VisitTable, signed
from tracker_core.timestep import Timestep
from tracker_core.tracks.track_set import TrackSet
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Box, Caution, TrackSummary

PROFILE = np.dtype(
    [
        ("person", "<i8"),
        ("kind", "<i8"),
        ("views", "<i8"),
        # Whether it is never to be remembered again.
        ("forgotten", "<i4"),
        # Whether its box may have passed to someone else, so that it gives no views.
        ("doubted", "<i4"),
        # The session's time at its latest view, and the track's last sighting as recorded.
        ("viewed_at", "<f8"),
        ("recorded_at", "<f8"),
        # The weight of its views, now and when its person was last decided.
        ("weight", "<f8"),
        ("decided_weight", "<f8"),
        ("picture_clarity", "<f8"),
        # The weighted sum of its views.
        ("total", "<f4", (LENGTH,)),
    ]
)
"""What is known of a current track. A stored format."""

Identified = tuple[Tracklet, int]

_PREFIX = "people/"
_NO_EMBEDDER = Caution(
    "no_embedder", f"People are not recognised, as person-embedder is missing. {INSTALL_CURE}"
)


class Memory:
    """Takes a few views of each track, decides who it is, and records it as a visit."""

    def __init__(self) -> None:
        self.site = Site()
        self.pictures: dict[int, Pixels] = {}
        """The tracks that the latest frame showed more clearly than before, cut out. Not saved."""
        self._profiles: dict[int, Record] = {}
        self._last_number = 0
        self._budget_spent_until = -VIEWS.burst_seconds

    @cached_property
    def _embedder(self) -> Embedder | None:
        return find_embedder()

    def observe(self, step: Timestep, tracks: TrackSet, remember: float) -> list[Identified]:
        """Take in a tracked frame. Returns the tracks that have been given a person, or another."""
        self.pictures = {}
        if expired := self.site.expired(step.moment.time - remember):
            self.restart(expired)
        watched = [track for track in tracks if track.id and self._is_watched(track)]
        changed = self._take_views(step, step.frame, watched, tracks) if step.frame else []
        if step.frame:
            changed += [track for track in watched if self._take_picture(step.frame, track)]
        identified = self._identify([one for one in watched if self._is_due(one)], tracks)
        for track in watched:
            if track in changed or self._is_record_old(track, remember):
                self._record(track)
        return identified

    def settle(self, tracks: TrackSet) -> list[Identified]:
        """Decide on every current track from the views that it has, as no more may come."""
        known = [track for track in tracks if track.id in self._profiles]
        watched = [track for track in known if self._is_watched(track)]
        identified = self._identify(filter(self._has_new_views, watched), tracks)
        for track in watched:
            if track.last_seen.time > self._profile(track)["recorded_at"]:
                self._record(track)
        return identified

    def close(self, track: Tracklet) -> None:
        """Record a track that has ended, and drop its profile."""
        if track.id in self._profiles:
            if not self._profile(track)["forgotten"]:
                self._record(track, ended=True)
            del self._profiles[track.id]

    def forget(self, track_ids: Collection[int]) -> None:
        """Erase these tracks' signatures and people. Current ones get none again."""
        self.site.recorded.remove(track_ids)
        for track_id in self._profiles.keys() & set(track_ids):
            self._profiles[track_id] = np.zeros(1, PROFILE)[0]
            self._profiles[track_id]["forgotten"] = True

    def restart(self, track_ids: Collection[int]) -> None:
        """Erase these tracks' signatures and people. Current ones start anew when next seen."""
        self.site.recorded.remove(track_ids)
        for track_id in self._profiles.keys() & set(track_ids):
            if not self._profiles[track_id]["forgotten"]:
                del self._profiles[track_id]

    def erase(self) -> None:
        """Erase all signatures. No person's id is given out again."""
        self.restart([*self._profiles, *self.site.recorded.rows["track_id"].tolist()])
        self._profiles, self.pictures = {}, {}

    def count_people(self) -> int:
        """How many distinct people the session remembers."""
        return count_people(self.site.visits()[0])

    def is_forgotten(self, track_id: int) -> bool:
        return track_id in self._profiles and bool(self._profiles[track_id]["forgotten"])

    def has_signature(self, track: Tracklet) -> bool:
        """Whether the embedder has seen this track."""
        profile = self._profiles.get(track.id or 0)
        return bool(
            self._embedder
            and profile is not None
            and profile["kind"] == EMBEDDING
            and profile["views"]
        )

    def can_spend(self, step: Timestep, overdraft: float) -> bool:
        """Whether the session's budget of embeddings is spent at most so many seconds ahead."""
        return self._budget_spent_until <= step.moment.time + overdraft / step.pace

    def spend(self, step: Timestep) -> None:
        """Take one embedding from the budget."""
        spent = max(self._budget_spent_until, step.moment.time - VIEWS.burst_seconds / step.pace)
        wait = min(VIEWS.frames_an_embedding * step.usual_interval, VIEWS.longest_wait)
        self._budget_spent_until = spent + wait

    def embed(self, frame: Frame, box: Box) -> Floats:
        return describe(frame, box, EMBEDDING, self._embedder)

    def likeness(self, tracks: Sequence[Tracklet], views: Floats) -> Floats:
        """The (tracks, views) cosines of tracks that have a signature."""
        totals = np.array([self._profile(track)["total"] for track in tracks])
        cosines: Floats = totals @ views.T / np.linalg.norm(totals, axis=1, keepdims=True)
        return cosines

    def doubt(self, track: Tracklet, is_doubted: bool) -> None:
        self._profile(track)["doubted"] = is_doubted

    def is_doubted(self, track: Tracklet) -> bool:
        return bool(self._profile(track)["doubted"])

    def with_person(self, row: TrackSummary) -> TrackSummary:
        profile = self._profiles.get(row.id)
        return row if profile is None else replace(row, person=int(profile["person"]) or None)

    def warnings(self, tracks: TrackSet) -> tuple[Caution, ...]:
        lacking = not self._embedder and any(track.label == PERSON for track in tracks)
        return (_NO_EMBEDDER,) if lacking else ()

    def to_parts(self) -> dict[str, bytes]:
        """No parts at all, unless something has been remembered."""
        parts = {f"{_PREFIX}{id_}": profile.tobytes() for id_, profile in self._profiles.items()}
        if len(rows := self.site.recorded.rows):
            parts[f"{_PREFIX}visits"] = rows.tobytes()
        if parts or self._last_number or self._budget_spent_until != -VIEWS.burst_seconds:
            parts[f"{_PREFIX}session"] = orjson.dumps([self._last_number, self._budget_spent_until])
        return parts

    @classmethod
    def from_parts(cls, parts: Mapping[str, bytes]) -> Memory:
        """The inverse of `to_parts`, which leaves others' parts alone. Raises `ValueError`."""
        memory = cls()
        ours = {k.removeprefix(_PREFIX): v for k, v in parts.items() if k.startswith(_PREFIX)}
        if ours:
            memory._last_number, memory._budget_spent_until = orjson.loads(ours.pop("session"))
            memory.site = Site(VisitTable(np.frombuffer(ours.pop("visits", b""), VISIT).copy()))
            for name, part in ours.items():
                (memory._profiles[int(name)],) = np.frombuffer(part, PROFILE).copy()
        return memory

    def _profile(self, track: Tracklet) -> Record:
        assert track.id
        return self._profiles[track.id]

    def _is_watched(self, track: Tracklet) -> bool:
        """Whether the track is remembered. Starts its profile, and again if its label changes."""
        assert track.id
        profile, kind = self._profiles.get(track.id), kind_of(track.label, bool(self._embedder))
        if profile is None and not track.seen_now:
            return False
        if profile is None or (profile["kind"] != kind and not profile["forgotten"]):
            profile = self._profiles[track.id] = np.zeros(1, PROFILE)[0]
            profile["kind"], profile["viewed_at"] = kind, track.last_seen.time - VIEWS.least_gap
            profile["recorded_at"] = -np.inf
        return not profile["forgotten"]

    def _take_views(
        self, step: Timestep, frame: Frame, watched: list[Tracklet], tracks: TrackSet
    ) -> list[Tracklet]:
        """Add a view to the tracks that are due one, the least known first, within the budget."""
        now, viewed = step.moment.time, []
        due = [track for track in watched if track.seen_now and self._overdue(track, step) >= 0]
        in_view = [track for track in tracks if track.id and track.status != "lost"] if due else []
        for track in sorted(due, key=lambda one: int(self._profile(one)["views"])):
            profile = self._profile(track)
            embeds = profile["kind"] == EMBEDDING
            views = int(profile["views"])
            overdraft = VIEWS.overdrafts[views] if views < len(VIEWS.overdrafts) else 0.0
            if profile["doubted"] or (embeds and not self.can_spend(step, overdraft)):
                continue
            weight = view_weight(track, in_view, step.size, embeds)
            takes_poor = not views and self._overdue(track, step) >= VIEWS.patience
            if not (weight == 1 or (weight and takes_poor)):
                continue
            if embeds:
                self.spend(step)
            vector = describe(frame, track.box, profile["kind"], self._embedder)
            profile["total"][: len(vector)] += np.float32(weight) * vector
            profile["weight"] += weight
            profile["views"] += 1
            profile["viewed_at"] = now
            viewed.append(track)
        return viewed

    def _gap(self, track: Tracklet, step: Timestep) -> float:
        """The seconds of motion that should pass between two views."""
        age = float(self._profile(track)["viewed_at"]) - track.first_seen.time
        early = min(VIEWS.gap_growth * age * step.pace, VIEWS.usual_gap)
        return max(VIEWS.least_gap, early, VIEWS.late_gap_growth * age * step.pace)

    def _overdue(self, track: Tracklet, step: Timestep) -> float:
        waited = step.moment.time - float(self._profile(track)["viewed_at"])
        return waited * step.pace - self._gap(track, step) + 1e-9

    def _take_picture(self, frame: Frame, track: Tracklet) -> bool:
        assert track.id
        profile = self._profile(track)
        is_best = track.best_frame == track.last_seen.frame
        is_clearer = (
            is_best and track.best_clarity > VIEWS.picture_gain * profile["picture_clarity"]
        )
        if not track.seen_now or (profile["picture_clarity"] and not is_clearer):
            return False
        profile["picture_clarity"] = track.best_clarity if is_clearer else 1e-9
        self.pictures[track.id] = crop(frame, track.box).copy()
        return True

    def _has_new_views(self, track: Tracklet) -> bool:
        profile = self._profile(track)
        return bool(profile["kind"] == EMBEDDING and profile["weight"] > profile["decided_weight"])

    def _is_due(self, track: Tracklet) -> bool:
        """Whether the track's person should be decided, or reviewed."""
        if not self._has_new_views(track):
            return False
        profile = self._profile(track)
        has_grown = profile["weight"] >= MATCH.review_growth * profile["decided_weight"]
        is_ripe = profile["views"] >= MATCH.first_views or _length(track) >= MATCH.first_seconds
        return bool(track.status == "lost" or (has_grown and is_ripe))

    def _identify(self, due: Iterable[Tracklet], tracks: TrackSet) -> list[Identified]:
        identified = []
        for track in list(due):
            if track not in list(tracks):
                continue
            profile = self._profile(track)
            profile["decided_weight"] = profile["weight"]
            person = self._decide(track, tracks)
            if person != profile["person"]:
                profile["person"] = person
                if person != NO_PERSON:
                    identified.append((track, person))
                    # If one of these were recovered, the person would be in view twice.
                    tracks.end(
                        [one for one in self._others(track, tracks) if self._is(one, person)]
                    )
            self._record(track)
        return identified

    def _others(self, track: Tracklet, tracks: TrackSet) -> list[Tracklet]:
        return [other for other in tracks if other is not track and other.id in self._profiles]

    def _is(self, track: Tracklet, person: int) -> bool:
        return bool(self._profile(track)["person"] == person)

    def _decide(self, track: Tracklet, tracks: TrackSet) -> int:
        """A known person who cannot have been elsewhere in this camera, or else a new one."""
        own, others = self.site.visits()
        own = [each.where(each.rows["track_id"] != track.id) for each in own]
        since = track.first_seen.frame
        excluded = {
            int(self._profile(other)["person"])
            for other in self._others(track, tracks)
            if other.drawn or other.status != "lost" or other.last_seen.frame >= since
        }
        for rows, chosen in own:
            excluded.update(rows["person"][chosen & (rows["last_frame"] >= since)].tolist())
        if person := recognise(self._visit(track), own + others, excluded):
            return person
        if _length(track) < MATCH.least_seconds:
            return NO_PERSON
        self._last_number += 1
        return self.site.person_id(self._last_number, track.id or 0)

    def _is_record_old(self, track: Tracklet, remember: float) -> bool:
        unrecorded = track.last_seen.time - float(self._profile(track)["recorded_at"])
        if unrecorded <= 0:
            return False
        allowed = min(max(MATCH.record_gap, MATCH.record_growth * _length(track)), remember / 4)
        return track.status == "lost" or unrecorded >= allowed

    def _visit(self, track: Tracklet) -> Record:
        profile = self._profile(track)
        visit = signed(profile["total"], profile["kind"])
        visit["track_id"], visit["person"] = track.id or 0, profile["person"]
        visit["first_timestamp"] = track.first_seen.timestamp
        visit["last_timestamp"] = track.last_seen.timestamp
        visit["last_frame"] = track.last_seen.frame
        return visit

    def _record(self, track: Tracklet, ended: bool = False) -> None:
        visit = self._visit(track)
        visit["kept_at"], visit["ended"] = track.last_seen.time, ended
        self._profile(track)["recorded_at"] = track.last_seen.time
        self.site.recorded.put(visit)


def _length(track: Tracklet) -> float:
    """The seconds from a track's first sighting to its latest."""
    return track.last_seen.time - track.first_seen.time
