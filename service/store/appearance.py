"""What a session's appearance has become since its last checkpoint, in the memory-only Redis.

A worker writes a commit's changed parts here before it commits to the state Redis, under names that
start with the commit's version. It overwrites nothing, and removes the replaced parts only with
its next write. So whichever version the state Redis names can be read whole, wherever a worker dies
and however late a frozen one wakes.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import batched, chain
from typing import NamedTuple

import orjson
from redis.exceptions import RedisClusterException, RedisError

from service.store.connection import Command, Database

_EXPIRY_SECONDS = 24 * 3600
"""Ends what a dead worker left. All else is removed within seconds, by the next checkpoint."""
_WORDS_A_COMMAND = 500
"""Redis serves no other client during a command, so a large session takes several. Even."""


class Manifest(NamedTuple):
    """One version of the appearance."""

    fields: dict[str, str | None]
    """The field that holds each part that changed since the checkpoint; None if it was removed."""
    replaced: list[str]
    """The fields that only the version before needs."""


class RecentAppearance:
    """One hash, which the next checkpoint replaces with another."""

    def __init__(self, database: Database, incarnation: str, checkpoint_at: float) -> None:
        self._database = database
        self._key = f"keepsight:appearance:{incarnation}:{checkpoint_at!r}"

    def read(self, version: str) -> tuple[Manifest, dict[str, bytes]] | None:
        """A version's manifest with the parts that it lists, or None if they are lost."""
        if (stored := self._database.call("HGET", self._key, version)) is None:
            return None
        manifest = Manifest(*orjson.loads(stored))
        fields = {name: field for name, field in manifest.fields.items() if field}
        data = list(chain.from_iterable(self._database.batch(self._each("HMGET", fields.values()))))
        return None if None in data else (manifest, dict(zip(fields, data, strict=True)))

    def write(
        self, version: str, manifest: Manifest, fields: Mapping[str, bytes], unused: Iterable[str]
    ) -> None:
        """Add a version, and remove the fields that no committed version uses any longer."""
        pairs = (version, orjson.dumps(tuple(manifest))), *fields.items()
        self._database.batch(
            [
                *self._each("HDEL", unused),
                *self._each("HSET", chain.from_iterable(pairs)),
                ("EXPIRE", self._key, _EXPIRY_SECONDS),
            ]
        )

    def discard(self, fields: Iterable[str]) -> None:
        with suppress(RedisError, RedisClusterException):
            self._database.call("HDEL", self._key, *fields)

    def clear(self) -> None:
        with suppress(RedisError, RedisClusterException):
            self._database.call("UNLINK", self._key)

    def _each(self, command: str, words: Iterable[str | bytes]) -> list[Command]:
        pieces = batched(words, _WORDS_A_COMMAND, strict=False)
        return [(command, self._key, *piece) for piece in pieces]
