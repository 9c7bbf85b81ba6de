"""What a session's appearance has become since its last checkpoint, in the memory-only Redis.

A worker writes a commit's changed parts here before it commits to the state Redis, under names that
start with the commit's version. It overwrites nothing, and removes the replaced parts only after
the commit. So whichever version the state Redis names can be read whole, wherever a worker dies
and however late a frozen one wakes.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress

import orjson
from redis.exceptions import RedisClusterException, RedisError

from service.store.connection import Argument, Database

_EXPIRY_SECONDS = 24 * 3600
"""Ends what a dead worker left. All else is removed within seconds, by the next checkpoint."""

Manifest = dict[str, str | None]
"""The field that holds each part that changed since the checkpoint; None if it was removed."""


class RecentAppearance:
    """One hash, which the next checkpoint replaces with another."""

    def __init__(self, database: Database, incarnation: str, checkpoint_at: float) -> None:
        self._database = database
        self._key = f"keepsight:appearance:{incarnation}:{checkpoint_at!r}"

    def read(self, version: str) -> tuple[Manifest, dict[str, bytes]] | None:
        """A version's manifest with the parts that it lists, or None if they are lost."""
        if (stored := self._database.call("HGET", self._key, version)) is None:
            return None
        manifest: Manifest = orjson.loads(stored)
        fields = {name: field for name, field in manifest.items() if field}
        data = self._database.call("HMGET", self._key, *fields.values()) if fields else []
        return None if None in data else (manifest, dict(zip(fields, data, strict=True)))

    def write(self, version: str, manifest: Manifest, fields: Mapping[str, bytes]) -> None:
        words: list[Argument] = [version, orjson.dumps(manifest)]
        for pair in fields.items():
            words += pair
        self._database.batch([("HSET", self._key, *words), ("EXPIRE", self._key, _EXPIRY_SECONDS)])

    def discard(self, fields: Iterable[str]) -> None:
        with suppress(RedisError, RedisClusterException):
            self._database.call("HDEL", self._key, *fields)

    def clear(self) -> None:
        with suppress(RedisError, RedisClusterException):
            self._database.call("UNLINK", self._key)
