"""The one way in which the state Redis is written: all or nothing, if nothing has changed."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence

from redis.exceptions import ResponseError

from service.store.connection import Argument, Database, Script

_GROWING = Script(__package__, "transaction.lua")
_FREEING = Script(__package__, "transaction.lua", flags="allow-oom")
_MOST_WORDS = 2000  # Lua passes at most 8,000 arguments in one call. Even, to keep pairs whole.
_PIECE_BYTES = 512 * 1024
_STAGING_SECONDS = 60

LARGE_HASH_BYTES = 8 * 1024**2
"""Redis serves nobody else during a commit, so more than this goes through `replace_hash`."""


class Conflict(Exception):
    """What a transaction was based on has changed, so it wrote nothing."""


class Transaction:
    """Writes to keys of one shard. One that `frees` memory is accepted by a full Redis too."""

    def __init__(self, database: Database, frees: bool = False) -> None:
        self._database = database
        self._frees = frees
        self._keys: set[str] = set()
        self._expectations = 0
        self._reads: list[Argument] = []
        self._writes: list[Argument] = []
        self._fields: dict[str, dict[str, Argument]] = {}
        self.on_commit: list[Callable[[], None]] = []
        self.on_refusal: list[Callable[[], None]] = []
        """Called if it is certain that nothing was written. After a lost connection it is not."""

    def expect(self, reply: Argument | None, command: str, key: str, *words: Argument) -> None:
        """Commit only if this read still gives `reply`."""
        self._keys.add(key)
        self._expectations += 1
        self._reads += len(words) + 2, command, key, *words, "" if reply is None else reply

    def add(self, command: str, key: str, *words: Argument) -> None:
        """Add a write to one key. `HADD key field amount` adds to a number in a hash."""
        self._keys.add(key)
        self._writes += len(words) + 2, command, key, *words

    def add_each(self, command: str, key: str, words: Sequence[Argument]) -> None:
        """Add a command that takes any number of words or pairs, unless there are none."""
        for start in range(0, len(words), _MOST_WORDS):
            self.add(command, key, *words[start : start + _MOST_WORDS])

    def set_field(self, key: str, field: str, value: Argument) -> None:
        """Set a field of a hash, after all other writes, in one command with the hash's others."""
        self._fields.setdefault(key, {})[field] = value

    def rename(self, key: str, new_key: str) -> None:
        self._keys.add(new_key)
        self.add("RENAME", key, new_key)

    def replace_hash(self, key: str, fields: Iterable[tuple[str, bytes]]) -> None:
        """Give a hash just these fields, of which there must be some.

        They are written now, in pieces, to a key that expires. The commit only renames that.
        """
        staging, count = f"{key.replace('}:', '}:staged-', 1)}:{secrets.token_hex(8)}", 0

        def discard() -> None:
            self._database.call("DEL", staging)  # After an UNLINK, `serve` would rewrite its log.

        for words in _pieces(fields):
            piece = Transaction(self._database, self._frees)
            piece.add_each("HSET", staging, words)
            piece.add("EXPIRE", staging, _STAGING_SECONDS)
            piece.on_refusal.append(discard)
            piece.commit()
            count += len(words) // 2
        self.on_refusal.append(discard)
        self.expect(count, "HLEN", staging)
        self.rename(staging, key)
        self.add("PERSIST", key)

    def commit(self) -> None:
        for key, fields in self._fields.items():
            self.add_each("HSET", key, [word for pair in fields.items() for word in pair])
        words = self._expectations, *self._reads, *self._writes
        try:
            script = _FREEING if self._frees else _GROWING
            if self._database.run(script, self._keys, *words) != [1]:
                raise Conflict
        except Conflict, ResponseError:
            for undo in self.on_refusal:
                undo()
            raise
        for follow_up in self.on_commit:
            follow_up()


def _pieces(fields: Iterable[tuple[str, bytes]]) -> Iterator[list[Argument]]:
    words: list[Argument] = []
    size = 0
    for name, data in fields:
        words += name, data
        if (size := size + len(data)) >= _PIECE_BYTES:
            yield words
            words, size = [], 0
    if words:
        yield words
