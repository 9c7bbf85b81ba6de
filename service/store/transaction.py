"""The one way in which the state Redis is written: all or nothing, if nothing has changed."""

from collections.abc import Sequence

from service.store.connection import Argument, Database, Script
from service.store.keys import Shard

_GROWING = Script(__package__, "transaction.lua")
_FREEING = Script(__package__, "transaction.lua", flags="allow-oom")
_MOST_WORDS = 2000  # Lua passes at most 8,000 arguments in one call. Even, to keep pairs whole.


class Conflict(Exception):
    """What a transaction was based on has changed, so it wrote nothing."""


class Transaction:
    """Writes to one shard. One that `frees` memory is accepted by a full Redis too."""

    def __init__(self, database: Database, shard: Shard, frees: bool = False) -> None:
        self._database = database
        self._shard = shard
        self._script = _FREEING if frees else _GROWING
        self._expectations = 0
        self._reads: list[Argument] = []
        self._writes: list[Argument] = []

    def expect(self, reply: Argument | None, *read: Argument) -> None:
        """Commit only if the command `read` still gives `reply`."""
        self._expectations += 1
        self._reads += len(read), *read, "" if reply is None else reply

    def add(self, *write: Argument) -> None:
        self._writes += len(write), *write

    def add_each(self, command: str, key: str, words: Sequence[Argument]) -> None:
        """Add a command that takes any number of words or pairs, unless there are none."""
        for start in range(0, len(words), _MOST_WORDS):
            self.add(command, key, *words[start : start + _MOST_WORDS])

    def commit(self) -> None:
        words = self._expectations, *self._reads, *self._writes
        if self._database.run(self._script, self._shard.key(""), *words) != [1]:
            raise Conflict
