"""A session's totals, and its counts by minute, which are kept for as long as the session.

A commit adds to two hashes: the totals, and the recent minutes. The archiver folds the recent
minutes into blocks of four weeks in the media store. A block has a file by minute and one by
quarter of an hour, of which every hour and day of every time zone is a whole number.
"""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import orjson

from service.store.archive import Archive
from service.store.compression import compress, decompress
from service.store.connection import Database
from service.store.count_tables import CountTable
from service.store.counter_names import inverse, stored_names, translate
from service.store.files import Files
from service.store.sessions import Session
from service.store.transaction import Transaction
from tracker_core import Counter, Event, gains_of

MINUTE = 60
QUARTER_HOUR = 15 * MINUTE
_RESOLUTIONS = MINUTE, QUARTER_HOUR
_BLOCK_SECONDS = 28 * 24 * 3600
_SCAN_FIELDS = 2000
_MOST_FREED_AT_ONCE = 20_000


class Counts:
    kind = "counts"

    def __init__(self, database: Database, files: Files, archive: Archive) -> None:
        self._database = database
        self._files = files
        self._archive = archive

    def write(self, transaction: Transaction, session: Session, events: Sequence[Event]) -> None:
        """Add events to the totals, and to the counts of their minutes."""
        keys, names = session.key.keys, stored_names(session.renames)
        for event in events:
            minute = int(event.timestamp // MINUTE) * MINUTE
            for shown, amount in gains_of(event):
                counter = translate(shown, names)
                transaction.add("HADD", keys.minutes, orjson.dumps((minute, *counter)), amount)
                for each in counter.and_overall():
                    transaction.add("HADD", keys.totals, orjson.dumps([*each]), amount)

    def totals(self, session: Session) -> dict[Counter, float]:
        """The total of each counter. One without a label is the total over all tracks."""
        fields = self._database.call("HGETALL", session.key.keys.totals)
        names = inverse(stored_names(session.renames))
        return {
            translate(Counter(*orjson.loads(field)), names): float(total)
            for field, total in fields.items()
        }

    def during(
        self, session: Session, start: float, end: float, resolution: int
    ) -> Iterator[CountTable]:
        """The counts of the minutes that begin at or after `start` and before `end`.

        They come as tables to be added up, in which a counter without a label counts the tracks
        without one. With a `resolution` of `QUARTER_HOUR`, a row may stand for that long, so
        `start` and `end` must be multiples of it.
        """
        keys = session.key.keys
        while True:
            revision = self._archive.revision(session)
            recent = self._read_minutes(keys.minutes).joined(self._read_minutes(keys.folding))
            blocks = self._blocks(session)
            if self._archive.revision(session) == revision:  # Nothing moved between the reads.
                break
        archived = (
            self._read_block(session, block, token, resolution)
            for block, token in sorted(blocks.items())
            if start < block + _BLOCK_SECONDS and block < end
        )
        names = inverse(stored_names(session.renames))
        return (
            replace(table, counters=[translate(one, names) for one in table.counters]).during(
                start, end
            )
            for table in chain(archived, [recent])
        )

    def count_recent(self, session: Session) -> int:
        keys = session.key.keys
        return sum(self._database.batch(("HLEN", key) for key in (keys.minutes, keys.folding)))

    def fold(self, session: Session) -> None:
        """Move the recent minutes into their blocks.

        They are first set aside under another key, so that commits can go on adding to the hash.
        """
        keys, transaction = session.key.keys, self._archive.begin(session)
        has_recent, has_folding = (
            self._database.call("EXISTS", k) for k in (keys.minutes, keys.folding)
        )
        if has_recent and not has_folding:
            transaction.rename(keys.minutes, keys.folding)
            transaction.commit()
            transaction = self._archive.begin(session)
        recent, tokens = self._read_minutes(keys.folding), self._blocks(session)
        blocks = recent.times // _BLOCK_SECONDS * _BLOCK_SECONDS
        for block in np.unique(blocks).tolist():
            self._add_to_block(
                transaction, session, block, tokens.get(block), recent.select(blocks == block)
            )
        # UNLINK frees memory in the background, but has `serve` rewrite the log, as after a delete.
        transaction.add("UNLINK" if len(blocks) > _MOST_FREED_AT_ONCE else "DEL", keys.folding)
        self._archive.note_move(transaction, session, self.kind)
        transaction.commit()

    def _add_to_block(
        self,
        transaction: Transaction,
        session: Session,
        block: int,
        token: str | None,
        table: CountTable,
    ) -> None:
        shard, new_token = session.key.shard, secrets.token_hex(4)
        if token:
            table = self._read_block(session, block, token, MINUTE).joined(table)
        for resolution in _RESOLUTIONS:
            table = table.summed_every(resolution)
            name = _file(session, block, new_token, resolution)
            self._files.write_for(transaction, shard, name, compress(table.to_bytes()))
            if token:
                self._files.discard(transaction, shard, _file(session, block, token, resolution))
        transaction.add("HSET", session.key.keys.count_blocks, block, new_token)

    def _blocks(self, session: Session) -> dict[int, str]:
        """The token in the names of each block's files, by the time at which the block begins."""
        fields = self._database.call("HGETALL", session.key.keys.count_blocks)
        return {int(block): token.decode() for block, token in fields.items()}

    def _read_block(self, session: Session, block: int, token: str, resolution: int) -> CountTable:
        data = self._files.read(_file(session, block, token, resolution))
        return CountTable.from_bytes(decompress(data))

    def _read_minutes(self, key: str) -> CountTable:
        table = CountTable.of_rows(self._scan_minutes(key))
        # A scan may give a field twice.
        _, firsts = np.unique(np.stack([table.times, table.indices]), axis=1, return_index=True)
        return table.select(firsts)

    def _scan_minutes(self, key: str) -> Iterable[tuple[int, Counter, float]]:
        cursor = None
        while cursor != 0:
            cursor, fields = self._database.call("HSCAN", key, cursor or 0, "COUNT", _SCAN_FIELDS)
            for field, amount in fields.items():
                minute, *counter = orjson.loads(field)
                yield minute, Counter(*counter), float(amount)


def _file(session: Session, block: int, token: str, resolution: int) -> str:
    return f"{session.incarnation}/history/counts/{block}-{token}-{resolution}.zst"
