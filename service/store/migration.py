"""Brings a session of format 1 to format 2, in one transaction, so a kill leaves one or the other.

Format 2 compresses the tracker's parts and keeps the current tracks' rows among them, keeps totals
in a hash, and has no index of minutes. Its readers take format 1's results, events, ended tracks,
counts by minute and jobs as they are, and the archiver moves the older ones to the media store.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import orjson

import tracker_core
from service.store.compression import compress
from service.store.connection import Argument, Database
from service.store.keys import SessionKey
from service.store.records import SUMMARIES_PART
from service.store.transaction import Conflict, Transaction


def migrate_session(database: Database, key: SessionKey, fields: Mapping[bytes, bytes]) -> None:
    """Migrate the session whose record is `fields`, unless it has changed since."""
    keys, transaction = key.keys, Transaction(database, frees=True)
    for name in (b"format", b"version"):
        transaction.expect(fields[name], "HGET", keys.session, name)

    parts = database.call("HGETALL", keys.state)
    parts[SUMMARIES_PART] = fields[b"summaries"]
    words = [word for name, data in parts.items() for word in (name, compress(data))]
    transaction.add_each("HSET", keys.state, words)

    totals, occupancy = _split_counts(orjson.loads(fields[b"counts"]) or {})
    transaction.add_each("HSET", keys.totals, totals)
    transaction.add("HDEL", keys.session, "counts", "summaries")
    transaction.add("UNLINK", keys.minute_index)

    # Looked up only now, because it loads Numba, which an API process otherwise does without.
    settings = tracker_core.settings_from_version_1(orjson.loads(fields[b"settings"]))
    record = {
        "format": b"2",
        # A worker of format 1 that has the session loaded must fail its next commit.
        "version": orjson.dumps(orjson.loads(fields[b"version"]) + "+"),
        "settings": orjson.dumps(settings),
        "occupancy": orjson.dumps(occupancy),
        "checkpoint_at": b"0",
        "appearance_version": b"null",
        "history_bytes": b"0",
    }
    transaction.add("HSET", keys.session, *(word for pair in record.items() for word in pair))
    transaction.add("ZADD", key.shard.archiving, 0, key.name)
    with suppress(Conflict):
        transaction.commit()


def _split_counts(counts: Mapping[str, Any]) -> tuple[list[Argument], list[list[object]]]:
    """Format 1's nested counts, as the words of the totals' hash and the rows of `occupancy`."""
    totals: list[Argument] = []
    occupancy = []
    for group, regions in counts.items():
        for name, region in regions.items():
            for label, row in [(None, region), *region.pop("labels").items()]:
                if present := row.pop("occupancy", 0):
                    occupancy.append([name, label, present])
                for measure, amount in row.items():
                    if amount:
                        totals += orjson.dumps([group, name, label, measure]), amount
    return totals, occupancy
