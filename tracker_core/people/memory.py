"""Who a session's tracks are and, under `remember`, their visits and pictures."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import orjson

from tracker_core.arrays import Pixels, Record
from tracker_core.clock import Moment
from tracker_core.frame import Frame
from tracker_core.networks.weights import INSTALL_CURE
from tracker_core.people.drawn import DrawnPeople
from tracker_core.people.figures import Figure
from tracker_core.people.options import MATCH, VIEWS
from tracker_core.people.profiles import Profile, Profiles
from tracker_core.people.signatures import crop, is_person
from tracker_core.people.site import Site, Visits, count_people, find_double, recognise
from tracker_core.people.visits import NO_PERSON, VISIT, VisitTable, signed
from tracker_core.timestep import Timestep
from tracker_core.tracks.track_set import TrackSet
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Caution, TrackSummary


class Identified(NamedTuple):
    """A track that has been given a person, or another."""

    track_id: int
    person: int
    track: Tracklet | None = None
    """None if this is a correction to an earlier visit."""


_NO_EMBEDDER = Caution(
    "no_embedder", f"People are not recognised, as person-embedder is missing. {INSTALL_CURE}"
)


@dataclass(slots=True)
class _Identity:
    """What has been decided about a current track. Its fields are a stored format."""

    shown_at: tuple[int, float, float]
    """The frame, timestamp and time at which the track was first reported in view."""
    person: int = NO_PERSON
    decided_weight: float = 0.0
    """The weight of its views when its person was last decided."""
    recorded_at: float | None = None
    """Its last sighting, as its visit has it."""
    picture_clarity: float | None = None
    forgotten: bool = False
    """Whether it is never to be remembered again."""


class _Candidates(NamedTuple):
    """The visits that a track is compared with, and the people who were in view beside it."""

    own: list[Visits]
    elsewhere: list[Visits]
    excluded: set[int]


class Memory:
    """Decides who each track is, and under `remember` records it as a visit.

    Without `remember` a signature goes with its track, so only a lost track's person can come back.
    """

    def __init__(self, profiles: Profiles | None = None) -> None:
        self.site = Site()
        self.pictures: dict[int, Pixels] = {}
        """The tracks that the latest frame showed more clearly than before, cut out. Not saved."""
        self.profiles = profiles or Profiles()
        self.drawn = DrawnPeople(self.profiles.weights)
        self._identities: dict[int, _Identity] = {}
        self._last_number = 0

    def observe(self, step: Timestep, tracks: TrackSet, remember: float) -> list[Identified]:
        """Take in a tracked frame. Returns the tracks that have been given a person, or another."""
        self.pictures, now = {}, step.moment.time
        if remember and (expired := self.site.expired(now - remember)):
            self.restart(expired)
        changed = self._take_in(step, step.frame, tracks, bool(remember)) if step.frame else set()
        known = self._known(tracks)
        identified = self._identify(filter(self._is_due, known), tracks, bool(remember))
        for track in known if remember else ():
            if track in changed or self._is_record_old(track, remember):
                self._record(track)
        return identified

    def settle(self, tracks: TrackSet, remember: float) -> list[Identified]:
        """Decide on every current track from the views that it has, as no more may come."""
        known = self._known(tracks)
        identified = self._identify(filter(self._has_new_views, known), tracks, bool(remember))
        for track in known if remember else ():
            if track.last_seen.time != self._identity(track).recorded_at:
                self._record(track)
        return identified

    def close(self, track: Tracklet, remember: float) -> None:
        """Drop the signature of a track that has ended, once it is recorded under `remember`."""
        if track.id in self._identities and remember and not self.is_forgotten(track.id):
            self._record(track, ended=True)
        self._drop([track.id or 0])

    def forget(self, track_ids: Collection[int]) -> None:
        """Erase these tracks' signatures and people. Current ones get none again."""
        current = self._identities.keys() & set(track_ids)
        self.restart(track_ids)
        self._identities |= {one: _Identity((0, 0, 0), forgotten=True) for one in current}

    def restart(self, track_ids: Collection[int]) -> None:
        """Erase these tracks' signatures and people. Current ones start anew when next seen."""
        self.site.recorded.remove(track_ids)
        self._drop([one for one in track_ids if not self.is_forgotten(one)])

    def erase(self) -> None:
        """Erase all signatures, as `remember` is switched on or off. No id is given out again."""
        self.restart([*self._identities, *self.site.recorded.rows["track_id"].tolist()])
        self.pictures = {}

    def count_people(self) -> int:
        """How many distinct people the session remembers."""
        return count_people(self.site.visits()[0])

    def is_forgotten(self, track_id: int) -> bool:
        return track_id in self._identities and self._identities[track_id].forgotten

    def with_person(self, row: TrackSummary) -> TrackSummary:
        """The row with its track's person as now known, if the track or its visit is still held."""
        if identity := self._identities.get(row.id):
            return replace(row, person=identity.person) if identity.person else row
        visits = self.site.recorded.rows
        found = visits["person"][visits["track_id"] == row.id].tolist() if row.person else ()
        return replace(row, person=found[0] or None) if found else row

    def warnings(self, tracks: TrackSet, now: float) -> tuple[Caution, ...]:
        has_people = any(is_person(track.label) for track in tracks)
        return (_NO_EMBEDDER,) if has_people and not self.profiles.weights.embedder(now) else ()

    def to_parts(self) -> dict[str, bytes]:
        """No parts at all in a session that has had no use for any."""
        parts = {f"people/{id_}": orjson.dumps(one) for id_, one in self._identities.items()}
        if len(rows := self.site.recorded.rows):
            parts["people/visits"] = rows.tobytes()
        if self._last_number or self.profiles.spent_until is not None:
            parts["people/session"] = orjson.dumps([self._last_number, self.profiles.spent_until])
        for track_id, profile in self.profiles.by_id.items():
            parts[f"signatures/{track_id}"] = profile.to_bytes()
        for track_id, figure in self.drawn.by_id.items():
            parts |= {f"figures/{track_id}/{k}": part for k, part in figure.to_parts().items()}
        return parts

    @classmethod
    def from_parts(cls, parts: Mapping[str, bytes], tracks: TrackSet) -> Memory:
        """The inverse of `to_parts`, which leaves others' parts alone. Raises `ValueError`.

        Stale appearance may hold what has ended or been erased since, and that is left out.
        """
        last_number, spent_until = orjson.loads(parts.get("people/session", b"[0,null]"))
        memory = cls(Profiles(spent_until=spent_until))
        memory._last_number = last_number
        memory.site = Site(VisitTable(np.frombuffer(parts.get("people/visits", b""), VISIT).copy()))
        figures: dict[int, dict[str, bytes]] = defaultdict(dict)
        for name, part in parts.items():
            if name.startswith("figures/"):
                _, track_id, piece = name.split("/")
                figures[int(track_id)][piece] = part
        for id_ in filter(None, (track.id for track in tracks)):
            if stored := parts.get(f"people/{id_}"):
                memory._identities[id_] = _Identity(**orjson.loads(stored))
            if memory.is_forgotten(id_):
                continue
            if stored and (signature := parts.get(f"signatures/{id_}")):
                memory.profiles.by_id[id_] = Profile.from_bytes(signature)
            if id_ in figures:
                memory.drawn.by_id[id_] = Figure.from_parts(figures[id_])
        return memory

    def _identity(self, track: Tracklet) -> _Identity:
        assert track.id
        return self._identities[track.id]

    def _known(self, tracks: TrackSet) -> list[Tracklet]:
        """The tracks that have a profile."""
        profiles = self.profiles.by_id
        return [track for track in tracks if track.id in profiles] if profiles else []

    def _drop(self, track_ids: Collection[int]) -> None:
        self.profiles.drop(track_ids)
        self.drawn.drop(track_ids)
        for track_id in track_ids:
            self._identities.pop(track_id, None)

    def _take_in(
        self, step: Timestep, frame: Frame, tracks: TrackSet, remembers: bool
    ) -> set[Tracklet]:
        """Take views and pictures from a frame. Returns the tracks that got one."""
        wanted = (t for t in tracks if remembers or t.corrections or self._may_be_person(t))
        shown = [t for t in wanted if t.id and t.seen_now and not self.is_forgotten(t.id)]
        if not shown:
            return set()
        self.drawn.observe(step, frame, shown, tracks, labels=remembers)
        for track in shown:
            self._start(track, step.moment, remembers)
        trusted = [track for track in shown if not self.drawn.is_doubted(track)]
        changed = set(self.profiles.take_views(step, frame, trusted, tracks))
        return changed | self._photograph(frame, shown) if remembers else changed

    def _may_be_person(self, track: Tracklet) -> bool:
        return is_person(track.label) or track.id in self._identities

    def _start(self, track: Tracklet, moment: Moment, remembers: bool) -> None:
        """Start a track's profile, and again if its label calls for another kind."""
        assert track.id
        had_one = track.id in self.profiles.by_id
        if not self.profiles.start(track, moment.time, with_hogc=remembers):
            return
        if track.id not in self.profiles.by_id:
            del self._identities[track.id]
        elif had_one or track.id not in self._identities:
            is_new = moment.time - track.first_seen.time <= MATCH.longest_tentative
            shown = moment if is_new and not had_one else track.first_seen
            self._identities[track.id] = _Identity((shown.frame, shown.timestamp, shown.time))

    def _photograph(self, frame: Frame, shown: list[Tracklet]) -> set[Tracklet]:
        """Cut out tracks that have no picture, and then those that are clearer than theirs."""
        due = []
        for track in shown:
            kept = self._identity(track).picture_clarity
            clarity = track.best_clarity if track.best_frame == track.last_seen.frame else 0.0
            if kept is None or clarity > VIEWS.picture_gain * kept:
                due.append((-1.0 if kept is None else kept / clarity, track.key, clarity, track))
        due = sorted(due)[: VIEWS.most_pictures]
        for _, _, clarity, track in due:
            self._identity(track).picture_clarity = clarity
            self.pictures[track.id or 0] = crop(frame, track.box).copy()
        return {track for *_, track in due}

    def _has_new_views(self, track: Tracklet) -> bool:
        profile = self.profiles.embedded(track)
        return profile is not None and profile.weight > self._identity(track).decided_weight

    def _is_due(self, track: Tracklet) -> bool:
        """Whether the track's person should be decided, or reviewed."""
        if not (self._has_new_views(track) and (profile := self.profiles.of(track))):
            return False
        has_grown = profile.weight >= MATCH.review_growth * self._identity(track).decided_weight
        is_ripe = profile.weight >= MATCH.first_views or _length(track) >= MATCH.first_seconds
        return track.status == "lost" or (has_grown and is_ripe)

    def _identify(
        self, due: Iterable[Tracklet], tracks: TrackSet, remembers: bool
    ) -> list[Identified]:
        identified: list[Identified] = []
        ended: list[Tracklet] = []
        for track in list(due):
            if track in ended or not (profile := self.profiles.of(track)):
                continue
            others = [one for one in tracks if one is not track and one.id in self._identities]
            candidates, identity = self._candidates(track, others, remembers), self._identity(track)
            before, identity.person = identity.person, self._decide(track, candidates, remembers)
            identity.decided_weight = profile.weight
            changes = self._merge(track, candidates) if remembers and identity.person else []
            if remembers:
                self._record(track)
            if identity.person not in (before, NO_PERSON):
                changes.append(Identified(track.id or 0, identity.person, track))
            if changes:
                # If one of these were recovered, the person would be in view twice.
                replaced = [one for one in others if self._identity(one).person == identity.person]
                tracks.end(replaced)
                ended += replaced
                identified += changes
        return identified

    def _candidates(self, track: Tracklet, others: list[Tracklet], remembers: bool) -> _Candidates:
        since, excluded, gone = self._identity(track).shown_at[0], set(), []
        for other in others:
            if other.drawn or other.status != "lost" or other.last_seen.frame >= since:
                excluded.add(self._identity(other).person)
            elif self.profiles.embedded(other):
                gone.append(other)
        if remembers:
            own, elsewhere = self.site.visits()
            own = [each.where(each.rows["track_id"] != track.id) for each in own]
        else:
            rows = np.array([self._visit(other) for other in gone], VISIT)
            own, elsewhere = [Visits(rows, np.ones(len(rows), np.bool_))], []
        for rows, chosen in own:
            excluded.update(rows["person"][chosen & (rows["last_frame"] >= since)].tolist())
        return _Candidates(own, elsewhere, excluded)

    def _decide(self, track: Tracklet, candidates: _Candidates, remembers: bool) -> int:
        """A known person who cannot have been elsewhere in this camera, or else a new one."""
        own, elsewhere, excluded = candidates
        if person := recognise(self._visit(track), own + elsewhere, excluded):
            self._start_after(track, person, own)
            return person
        if _length(track) < MATCH.least_seconds:
            return NO_PERSON
        self._last_number += 1
        number = self._last_number
        return self.site.person_id(number, track.id or 0) if remembers else number

    def _merge(self, track: Tracklet, candidates: _Candidates) -> list[Identified]:
        """Give the track's person the visits of anyone whom it shows to be the same."""
        person, visits = self._identity(track).person, find_double(self._visit(track), *candidates)
        if visits is None or self.site.is_named(double := int(visits["person"][0])):
            return []
        self._start_after(track, double, candidates.own)
        visits["person"], ids = person, sorted(visits["track_id"].tolist())
        for visit in visits:
            self.site.recorded.put(visit)
        for track_id in self._identities.keys() & ids:
            self._identities[track_id].person = person
        return [Identified(track_id, person) for track_id in ids]

    def _start_after(self, track: Tracklet, person: int, own: list[Visits]) -> None:
        """Cut a track's tentative start if it overlaps a visit of its person, as none may."""
        first = track.first_seen.frame
        if any(
            person in rows["person"][kept & (rows["last_frame"] >= first)] for rows, kept in own
        ):
            track.first_seen = Moment(*self._identity(track).shown_at)

    def _is_record_old(self, track: Tracklet, remember: float) -> bool:
        if (recorded_at := self._identity(track).recorded_at) is None:
            return True
        if (unrecorded := track.last_seen.time - recorded_at) <= 0:
            return False
        allowed = min(max(MATCH.record_gap, MATCH.record_growth * _length(track)), remember / 4)
        return track.status == "lost" or unrecorded >= allowed

    def _visit(self, track: Tracklet) -> Record:
        profile = self.profiles.of(track) or Profile(0, 0.0)
        visit = signed(profile.total, profile.kind)
        visit["track_id"], visit["person"] = track.id or 0, self._identity(track).person
        visit["first_timestamp"] = track.first_seen.timestamp
        visit["last_timestamp"] = track.last_seen.timestamp
        visit["first_frame"], visit["last_frame"] = track.first_seen.frame, track.last_seen.frame
        return visit

    def _record(self, track: Tracklet, ended: bool = False) -> None:
        visit = self._visit(track)
        visit["kept_at"], visit["ended"] = track.last_seen.time, ended
        self._identity(track).recorded_at = track.last_seen.time
        self.site.recorded.put(visit)


def _length(track: Tracklet) -> float:
    """The seconds from a track's first sighting to its latest."""
    return track.last_seen.time - track.first_seen.time
