"""What sessions keep under `remember`: visits, their people's names, and pictures.

All of it lies with its session, so one commit writes it with the frame that caused it, and it goes
when the session does. A person is nothing but the visits that carry the same id.
"""

import logging
import secrets
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from service.store.connection import Argument, Command, Database
from service.store.files import Files
from service.store.keys import SessionKey
from service.store.sessions import Session
from service.store.transaction import Conflict, Transaction
from tracker_core.people import VISIT

log = logging.getLogger(__name__)

Rows = NDArray[np.void]

_KEPT_CHANGES = 500
_SCAN_COUNT = 2000
_LATE_SHARE = 0.01
"""What has expired is erased within this share of `remember`. It is never served meanwhile."""


class EventPicture(NamedTuple):
    token: int
    track_id: int
    kept_at: float


def oldest_kept(remember: float) -> float:
    """The earliest `kept_at` that has not expired."""
    return time.time() - remember if remember else float("inf")


def enlist(transaction: Transaction, key: SessionKey, settings: Mapping[str, object]) -> None:
    """Show a session's visits to its site, and have its next expiry worked out."""
    listed = orjson.dumps([settings["site"], settings["remember"]])
    transaction.add("HSET", key.shard.remembering(key.owner), key.id, listed)
    transaction.add("ZADD", key.shard.forgetting, 0, key.name)


class Visits:
    def __init__(self, database: Database, files: Files) -> None:
        self._database = database
        self._files = files

    def find(self, session: Session, track_ids: Collection[int]) -> dict[int, np.void]:
        """The visits of those of these tracks that are remembered."""
        oldest = oldest_kept(session.settings["remember"])
        stored = self.read(session.key, track_ids)
        return {int(row["track_id"]): row for row in stored[stored["kept_at"] >= oldest]}

    def read(self, key: SessionKey, track_ids: Collection[int]) -> Rows:
        """The stored visits of these tracks, expired or not."""
        found = self._database.call("HMGET", key.keys.visits, *track_ids) if track_ids else ()
        return np.frombuffer(bytearray().join(filter(None, found)), VISIT)

    def read_all(self, key: SessionKey) -> Rows:
        data = bytearray()
        for _, visit in self._scan(key.keys.visits):
            data += visit
        return np.frombuffer(data, VISIT)

    def write(
        self, transaction: Transaction, session: Session, rows: Rows, pictures: Mapping[int, bytes]
    ) -> None:
        """Store these visits, with new pictures for some, by track."""
        key, now, ids = session.key, time.time(), rows["track_id"].tolist()
        before = {int(row["track_id"]): row for row in self.read(key, ids)}
        for track_id, row in zip(ids, rows.copy(), strict=True):
            row["kept_at"], old = now, before.get(track_id)
            if old is None and row["picture"]:  # It was read from here, and has been erased since.
                continue
            if old is not None:
                transaction.expect(old.tobytes(), "HGET", key.keys.visits, track_id)
                row["picture"] = old["picture"]
                if old["kind"] == row["kind"] and not row["scale"]:  # Its appearance was lost.
                    row["signature"], row["scale"] = old["signature"], old["scale"]
                if old["last_frame"] == row["last_frame"]:
                    row["kept_at"] = old["kept_at"]
            if track_id in pictures and (
                token := self._add(transaction, session, pictures[track_id])
            ):
                self._drop(transaction, session, int(row["picture"]))
                row["picture"] = token
            transaction.set_field(key.keys.visits, str(track_id), row.tobytes())
        self._note_change(transaction, key, ids)
        self._schedule(transaction, session, now)
        listed = orjson.dumps([session.settings["site"], session.settings["remember"]])
        transaction.add("HSET", key.shard.remembering(key.owner), key.id, listed)

    def write_event_picture(
        self, transaction: Transaction, session: Session, event_id: int, track_id: int, jpeg: bytes
    ) -> bool:
        """Returns whether the media store took it."""
        if token := self._add(transaction, session, jpeg):
            picture = EventPicture(token, track_id, time.time())
            key = session.key.keys.event_pictures
            transaction.set_field(key, str(event_id), orjson.dumps(tuple(picture)))
            self._schedule(transaction, session, picture.kept_at)
        return bool(token)

    def track_picture(self, session: Session, track_id: int) -> bytes | None:
        while (visit := self.find(session, [track_id]).get(track_id)) is not None:
            token = int(visit["picture"])
            jpeg = self._read_picture(session, token)
            # A clearer one may have replaced it between the two reads.
            if jpeg or token in self.read(session.key, [track_id])["picture"].tolist():
                return jpeg
        return None

    def event_picture(self, session: Session, event_id: int) -> bytes | None:
        if stored := self._database.call("HGET", session.key.keys.event_pictures, event_id):
            picture = EventPicture(*orjson.loads(stored))
            if picture.kept_at >= oldest_kept(session.settings["remember"]):
                return self._read_picture(session, picture.token)
        return None

    def event_pictures(self, key: SessionKey) -> dict[bytes, EventPicture]:
        """By the event's id, expired or not."""
        stored = self._scan(key.keys.event_pictures)
        return {event_id: EventPicture(*orjson.loads(data)) for event_id, data in stored}

    def remove(
        self,
        transaction: Transaction,
        session: Session,
        rows: Rows,
        event_pictures: Mapping[bytes, EventPicture],
    ) -> None:
        """Erase these stored visits with their pictures, and these pictures of events."""
        keys, ids = session.key.keys, rows["track_id"].tolist()
        for track_id, row in zip(ids, rows, strict=True):
            transaction.expect(row.tobytes(), "HGET", keys.visits, track_id)
            self._drop(transaction, session, int(row["picture"]))
        for picture in event_pictures.values():
            self._drop(transaction, session, picture.token)
        transaction.add_each("HDEL", keys.visits, ids)
        transaction.add_each("HDEL", keys.event_pictures, list(event_pictures))
        self._note_change(transaction, session.key, ids)

    def names(self, keys: Collection[SessionKey], people: Collection[int]) -> dict[int, bytes]:
        """The latest naming of each of these people in these sessions: JSON of a time and name."""
        latest: dict[int, bytes] = {}
        commands: list[Command] = [("HMGET", key.keys.names, *people) for key in keys if people]
        for namings in self._database.batch(commands):
            for person, naming in zip(people, namings, strict=True):
                if naming and orjson.loads(naming)[0] > orjson.loads(latest.get(person, b"[0]"))[0]:
                    latest[person] = naming
        return latest

    def name(self, key: SessionKey, person: int, name: str | None) -> None:
        """Name a person in one of the sessions that have seen them."""
        transaction = Transaction(self._database)
        transaction.expect(1, "EXISTS", key.keys.session)
        transaction.add("HSET", key.keys.names, person, orjson.dumps([time.time(), name]))
        with suppress(Conflict):
            transaction.commit()

    def named_people(self, key: SessionKey) -> set[int]:
        return set(map(int, self._database.call("HKEYS", key.keys.names)))

    def _scan(self, key: str) -> Iterator[tuple[bytes, bytes]]:
        """Each field of a hash once, in steps that do not hold Redis up."""
        seen: set[bytes] = set()
        cursor = None
        while cursor != 0:
            cursor, fields = self._database.call("HSCAN", key, cursor or 0, "COUNT", _SCAN_COUNT)
            yield from (pair for pair in fields.items() if pair[0] not in seen)
            seen.update(fields)

    def _note_change(self, transaction: Transaction, key: SessionKey, ids: list[Argument]) -> None:
        if ids:
            entry = "*", "tracks", orjson.dumps(ids)
            transaction.add("XADD", key.keys.visit_changes, "MAXLEN", _KEPT_CHANGES, *entry)

    def _schedule(self, transaction: Transaction, session: Session, kept_at: float) -> None:
        due = erased_by(kept_at, session.settings["remember"])
        transaction.add("ZADD", session.key.shard.forgetting, "LT", due, session.key.name)

    def _add(self, transaction: Transaction, session: Session, jpeg: bytes) -> int:
        """The new picture's token; 0 if it cannot be stored, which must not stop the tracking."""
        token = 1 + secrets.randbits(62)
        try:
            name = _file(session, token)
            self._files.write_for(transaction, session.key.shard, name, jpeg, private=True)
        except OSError as error:
            log.warning("A picture could not be stored: %r", error)
            return 0
        return token

    def _drop(self, transaction: Transaction, session: Session, token: int) -> None:
        if token:
            shard, name = session.key.shard, _file(session, token)
            self._files.discard(transaction, shard, name)
            transaction.on_commit.append(partial(self._files.release, shard, name))

    def _read_picture(self, session: Session, token: int) -> bytes | None:
        with suppress(FileNotFoundError):
            return self._files.read(_file(session, token)) if token else None
        return None


def erased_by(kept_at: float, remember: float) -> int:
    """The time at which to erase what was kept at `kept_at`, together with its neighbours."""
    return int(kept_at + remember * (1 + _LATE_SHARE)) + 1


def _file(session: Session, token: int) -> str:
    return f"{session.incarnation}/pictures/{token:016x}.jpg"
