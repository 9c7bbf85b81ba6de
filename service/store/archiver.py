"""Keeps Redis small: moves history to the media store, and drops it there by age and size."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from service.settings import ServiceSettings
from service.store.archive import Archive
from service.store.clock import SteadyClock
from service.store.connection import Database
from service.store.counts import Counts
from service.store.files import Files
from service.store.heat import Heat
from service.store.keys import SessionKey
from service.store.schedule import due
from service.store.sessions import Session, Sessions
from service.store.streams import Events, Results, Stream
from service.store.tracks import TrackRows
from service.store.transaction import Conflict, Transaction
from service.store_errors import NotFoundError

log = logging.getLogger(__name__)

_DAY_SECONDS = 24 * 3600
_USUAL_DAYS = 30
_LEAST_KEPT = {Results.kind: 10_000, Events.kind: 10_000, TrackRows.kind: 100_000}
"""Entries that age alone does not drop, unless `history_days` is set."""

_VISIT_BYTES = 1024**2
"""A session is visited each time that its history has grown by this much."""
_VISIT_SECONDS = 3600
"""A session is visited this long after its history began to grow, if not before."""
_RETRY_SECONDS = 60
_LEAST_MOVED = 1000
"""Fewer events, rows or minutes than this leave Redis only once in `_VISIT_SECONDS`."""
_LEAST_FRAMES_OF_HEAT = 20_000
"""The same for the heat map, which has few bytes a frame, and whose day is rewritten each time."""
_DROPS_A_TRANSACTION = 500
_DROPS_FOR_ROOM = 4

History = Stream | TrackRows


def note_growth(transaction: Transaction, session: Session, size: int) -> None:
    """Have the archiver visit a session, to whose history `transaction` adds `size` bytes."""
    before, after = session.history_bytes, session.history_bytes + size
    session.update(transaction, history_bytes=after)
    delay = _VISIT_SECONDS if before // _VISIT_BYTES == after // _VISIT_BYTES else 0
    key = session.key
    transaction.add("ZADD", key.shard.archiving, "LT", int(time.time()) + delay, key.name)


class Archiver:
    def __init__(
        self,
        settings: ServiceSettings,
        database: Database,
        files: Files,
        sessions: Sessions,
        archive: Archive,
        histories: Sequence[History],
        counts: Counts,
        heat: Heat,
        clock: SteadyClock,
    ) -> None:
        """When the archive is too large, `histories` give up their oldest entries in this order."""
        self._settings = settings
        self._database = database
        self._files = files
        self._sessions = sessions
        self._archive = archive
        self._histories = histories
        self._counts = counts
        self._heat = heat
        self._clock = clock

    def run(self) -> None:
        """Visit each session that is due. One that fails is tried again in a minute."""
        for _, name, deadline in due(self._database, lambda shard: shard.archiving, time.time()):
            key = SessionKey.parse(name)
            try:
                with suppress(Conflict, NotFoundError):
                    claim = self._reschedule(key, deadline, _RETRY_SECONDS)
                    self._reschedule(key, claim, self.visit(key))
            except Exception as error:
                log.warning("The history of %s could not be archived: %r", name, error)

    def visit(self, key: SessionKey) -> float:
        """Archive and drop what is due. Returns the seconds until the next visit."""
        session = self._sessions.read(key)
        if (is_shared := self._files.is_shared()) is None:
            return _RETRY_SECONDS
        if not is_shared:
            self._trim(session)
            return _DAY_SECONDS
        if self._files.is_nearly_full():
            self._make_room(session)
        for history in self._histories:
            self._move(session, history)
        for sums in (self._counts, self._heat):
            if self._is_ripe(session, sums):
                sums.fold(session)
        next_expiry = min(self._drop_old(session, history) for history in self._histories)
        self._drop_excess(session)
        movable = [history for history in self._histories if not history.window]
        kinds: list[History | Counts | Heat] = [*movable, self._counts, self._heat]
        has_more = any(each.count_recent(session) for each in kinds)
        if has_more or not self._sessions.is_unchanged(session, "version"):
            return min(next_expiry, _VISIT_SECONDS)
        return min(next_expiry, _DAY_SECONDS)

    def _reschedule(self, key: SessionKey, deadline: bytes, seconds: float) -> bytes:
        """Move a visit, unless someone else has. Returns its new time."""
        later = b"%d" % (time.time() + seconds + 1)
        transaction = Transaction(self._database, frees=True)
        transaction.expect(deadline, "ZSCORE", key.shard.archiving, key.name)
        transaction.add("ZADD", key.shard.archiving, later, key.name)
        transaction.commit()
        return later

    def _is_ripe(self, session: Session, history: History | Counts | Heat) -> bool:
        """Whether enough has gathered in Redis, in number or in time, to be worth a file."""
        count = history.count_recent(session)
        waited = abs(time.time() - self._archive.usage(session, history.kind).moved_at)
        least = _LEAST_FRAMES_OF_HEAT if isinstance(history, Heat) else _LEAST_MOVED
        is_bulky = isinstance(history, Results) or count >= least
        return count > 0 and (is_bulky or waited >= _VISIT_SECONDS)

    def _move(self, session: Session, history: History) -> None:
        if history.window or not self._is_ripe(session, history):
            return
        # What arrives meanwhile waits for the next visit, or a busy camera would never be done.
        goal = self._archive.usage(session, history.kind).entries + history.count_recent(session)
        while self._archive.usage(session, history.kind).entries < goal and history.count_recent(
            session
        ):
            transaction = self._archive.begin(session)
            history.archive_oldest(transaction, session)
            transaction.commit()

    def _drop_old(self, session: Session, history: History) -> float:
        """Drop the segments that are past their age. Returns the seconds until the next one is."""
        days = self._settings.history_days
        seconds = 0 if history.window else (days or _USUAL_DAYS) * _DAY_SECONDS
        least = 0 if history.window or days else _LEAST_KEPT[history.kind]
        while True:
            transaction, dropped, left = self._archive.begin(session), 0, float(_DAY_SECONDS)
            kept = self._archive.usage(session, history.kind).entries
            for segment in islice(
                self._archive.segments(session, history.kind), _DROPS_A_TRANSACTION
            ):
                if (kept := kept - segment.contents.entries) < least:
                    break
                if (age := self._clock.age(segment.archived_at)) < seconds:
                    left = max(seconds - age, _VISIT_SECONDS)
                    break
                self._archive.drop(transaction, session, segment)
                dropped += 1
            if not dropped:
                return left
            transaction.commit()

    def _drop_excess(self, session: Session) -> None:
        while True:
            transaction, dropped = self._archive.begin(session), 0
            sizes = (self._archive.usage(session, each.kind).size for each in self._histories)
            excess = sum(sizes) - self._settings.history_bytes
            segments = (
                segment
                for history in self._histories
                for segment in self._archive.segments(session, history.kind)
            )
            while (
                excess > 0 and dropped < _DROPS_A_TRANSACTION and (segment := next(segments, None))
            ):
                self._archive.drop(transaction, session, segment)
                excess, dropped = excess - segment.size, dropped + 1
            if not dropped:
                return
            transaction.commit()

    def _make_room(self, session: Session) -> None:
        """Give up more old results than a visit adds, so that history never fills the disk."""
        transaction = self._archive.begin(session)
        kept = self._archive.usage(session, Results.kind).entries
        for segment in islice(self._archive.segments(session, Results.kind), _DROPS_FOR_ROOM):
            if (kept := kept - segment.contents.entries) < _LEAST_KEPT[Results.kind]:
                break
            log.warning("The media disk is nearly full, so the oldest live results are dropped.")
            self._archive.drop(transaction, session, segment)
        transaction.commit()

    def _trim(self, session: Session) -> None:
        log.warning(
            "An API process does not share this worker's media folder, so the history of %s is "
            "not archived, and only its latest part is kept. Set KEEPSIGHT_MEDIA_URL.",
            session.key.name,
        )
        transaction = self._archive.begin(session)
        for history in self._histories:
            history.trim(transaction, session, history.window or _LEAST_KEPT[history.kind])
        self._heat.trim(transaction, session, _LEAST_FRAMES_OF_HEAT)
        transaction.commit()
