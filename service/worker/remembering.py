"""A loaded session's part in its site: the visits that it compares with, and those that it adds."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any
from urllib.parse import quote

import numpy as np
from xxhash import xxh3_64_intdigest

from service.media.drawing import mark_box
from service.media.images import encode_jpeg, shrunk
from service.media.pictures import Pixels
from service.store import Store
from service.store.sessions import Session
from service.store.sites import Member
from service.store.transaction import Transaction
from service.store.visits import Rows, enlist, oldest_kept
from tracker_core import Event, Tracker, people

_PERSON_IDS = 10**15  # JSON and spreadsheets carry this many digits exactly.
_TRACK_SIDE, _EVENT_SIDE = 512, 1280
_QUALITY = 80


class SharedSite(people.Site):
    """The site as Redis has it, under the visits that the tracker has recorded since its commit."""

    def __init__(self, store: Store, session: Session) -> None:
        super().__init__()
        self._store, self._session = store, session
        self.earlier_people: Mapping[str, int] = {}
        """In a rerun, the person that each track was in the earlier run."""

    def has(self, member: Member) -> bool:
        site = self._session.settings["site"]
        return member.key == self._session.key or (site is not None and member.site == site)

    def visits(self) -> tuple[list[people.Visits], list[people.Visits]]:
        key, (own, _) = self._session.key, super().visits()
        with self._store.sites.reading(key.owner, self.has) as site:
            if stored := site.pop(key, None):
                newer = np.isin(stored.rows["track_id"], self.recorded.rows["track_id"])
                own.append(stored.where(~newer))
            return own, list(site.values())

    def person_id(self, number: int, track_id: int) -> int:
        """No counter is shared between sessions, so a repeated frame makes the same id."""
        earlier = self.earlier_people.get(str(track_id))
        if earlier and not any(earlier in rows["person"][kept] for rows, kept in self.visits()[0]):
            return earlier
        digest = xxh3_64_intdigest(f"{self._session.incarnation} {number}".encode())
        return 1 + digest % (_PERSON_IDS - 1)

    def is_named(self, person: int) -> bool:
        return person in self._store.visits.named_people(self._session.key)

    def expired(self, oldest: float) -> list[int]:
        """None: the service's visits expire by the time of day, in `worker.forgetting`."""
        return []


class Remembering:
    """Gathers the pictures of a session's frames, and writes them with its visits at a commit."""

    def __init__(self, store: Store, session: Session, tracker: Tracker) -> None:
        self._store, self._session, self._memory = store, session, tracker.memory
        self._site = self._memory.site = SharedSite(store, session)
        self._track_pictures: dict[int, bytes] = {}
        self._event_pictures: dict[int, bytes] = {}

    def follow_earlier_run(self, people_by_track: Mapping[str, int]) -> None:
        """Let a rerun's people keep their ids, so that nobody is listed twice."""
        self._site.earlier_people = people_by_track

    def watch(self, image: Pixels | None, events: Sequence[Event]) -> None:
        """Take the pictures of the frame that was just tracked."""
        if image is None or not self._session.settings["remember"]:
            return
        for track_id, crop in self._memory.pictures.items():
            self._track_pictures[track_id] = encode_jpeg(shrunk(crop, _TRACK_SIDE))
        shown = defaultdict(list)
        for event in events:
            subject = event.track_id if event.line or event.zone else None
            if event.box and subject and not self._memory.is_forgotten(subject):
                shown[subject, event.box].append(event.id)
        if not shown:
            return
        small = shrunk(image, _EVENT_SIDE)
        for (track_id, box), event_ids in shown.items():
            marked = mark_box(small, box, track_id, small.shape[1] / image.shape[1])
            self._event_pictures |= dict.fromkeys(event_ids, encode_jpeg(marked, _QUALITY))

    def write(self, transaction: Transaction, events: Sequence[dict[str, Any]]) -> None:
        """Write what has gathered, and give those of `events` that have a picture its link."""
        visits, session = self._store.visits, self._session
        if len(rows := self._site.recorded.rows):
            visits.write(transaction, session, rows, self._track_pictures)
            self._site.recorded = people.VisitTable()
        for event in events:
            jpeg, ids = self._event_pictures.get(event["id"]), (event["id"], event["track_id"])
            if jpeg and visits.write_event_picture(transaction, session, *ids, jpeg):
                path = f"/v1/sessions/{quote(session.key.id, safe='')}"
                event["picture"] = f"{path}/events/{event['id']}/picture"
        if identified := {event["person"] for event in events if event.get("remembered")}:
            session.update(transaction, has_people=True)
            self._copy_names(transaction, identified)
        self._track_pictures, self._event_pictures = {}, {}

    def reconfigure(self, transaction: Transaction, settings: dict[str, Any]) -> None:
        """Let a new `site` or `remember` hold for what is stored too."""
        before = self._session.settings
        if before["remember"] and any(before[n] != settings[n] for n in ("site", "remember")):
            enlist(transaction, self._session.key, settings)

    def forget_person(self, transaction: Transaction, person: int) -> None:
        """Erase a person's visits, pictures and name. A current track of theirs gets none again."""
        rows = self._stored()
        theirs = rows[rows["person"] == person]
        ids = set(theirs["track_id"].tolist())
        self._memory.forget(ids)
        pictures = self._store.visits.event_pictures(self._session.key)
        shown = {event: one for event, one in pictures.items() if one.track_id in ids}
        self._store.visits.remove(transaction, self._session, theirs, shown)
        transaction.add("HDEL", self._session.key.keys.names, person)

    def forget_expired(self, transaction: Transaction, track_ids: Collection[int]) -> None:
        """Erase those of these tracks' visits that have expired, in the tracker too."""
        rows = self._store.visits.read(self._session.key, track_ids)
        rows = rows[rows["kept_at"] < oldest_kept(self._session.settings["remember"])]
        self._memory.restart(rows["track_id"].tolist())
        self._store.visits.remove(transaction, self._session, rows, {})

    def _stored(self) -> Rows:
        key = self._session.key
        with self._store.sites.reading(key.owner, lambda member: member.key == key) as site:
            return site[key].rows if site else np.zeros(0, people.VISIT)

    def _copy_names(self, transaction: Transaction, known: set[int]) -> None:
        """A name stays for as long as any session remembers its person."""
        if self._session.settings["site"] is not None:
            key = self._session.key
            with self._store.sites.reading(key.owner, self._site.has) as site:
                for person, naming in self._store.visits.names(site, known).items():
                    transaction.add("HSETNX", key.keys.names, person, naming)
