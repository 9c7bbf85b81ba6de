"""Sorted sets, one in each shard, that say when the sweep should attend to something."""

from collections.abc import Callable, Iterator

from service.store.connection import Database
from service.store.keys import SHARDS, Shard


def due(
    database: Database, schedule: Callable[[Shard], str], until: float
) -> Iterator[tuple[Shard, str, bytes]]:
    """Each member that is due by the time `until`, with its shard and its time as Redis has it."""
    replies = database.batch(
        ("ZRANGEBYSCORE", schedule(shard), "-inf", until, "WITHSCORES") for shard in SHARDS
    )
    for shard, words in zip(SHARDS, replies, strict=True):
        for member, score in zip(words[::2], words[1::2], strict=True):
            yield shard, member.decode(), score
