"""The state Redis's disk: deleted data leaves it, and a full one still takes deletes."""

import math
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from service.launcher.redis_server import RedisServer

_RESERVE_BYTES = 16 * 1024**2
_LOW_BYTES = 4 * 1024**2
_ROOMY_BYTES = _RESERVE_BYTES + 2 * _LOW_BYTES
_REWRITE_PAUSE_SECONDS = 30.0
_LAST_REWRITE_SECONDS = 10.0


class Eraser:
    """Has Redis rewrite its log after a delete. Until then, the log holds all that was deleted."""

    def __init__(self, server: RedisServer) -> None:
        self._server = server
        self._erased: tuple[int, str] | None = None  # An earlier run may have left a delete.
        self._erasing: tuple[int, str] | None = None
        self._next_at = -math.inf

    def check(self) -> None:
        if time.monotonic() >= self._next_at and self._advance():
            self._next_at = time.monotonic() + _REWRITE_PAUSE_SECONDS

    def finish(self) -> None:
        """Erase what is due before a stop. What takes too long is left for the next start."""
        deadline = time.monotonic() + _LAST_REWRITE_SECONDS
        while time.monotonic() < deadline and self._deletes() not in (None, self._erased):
            self._advance()
            time.sleep(0.02)

    def _advance(self) -> bool:
        """Start a rewrite, or note its end. True if one has just ended."""
        if (deletes := self._deletes()) in (None, self._erased):
            return False
        status = self._server.ask("INFO persistence") or ""
        if not all(f"{name}:0" in status for name in ("\nloading", "aof_rewrite_in_progress")):
            return False
        if self._erasing is None:
            if (self._server.ask("BGREWRITEAOF") or "").endswith("started"):
                self._erasing = deletes
            return False
        if "aof_last_bgrewrite_status:ok" in status:
            self._erased = self._erasing
        self._erasing = None
        return True

    def _deletes(self) -> tuple[int, str] | None:
        """A value that changes with each delete and each restart of Redis."""
        if (statistics := self._server.ask("INFO commandstats")) is None:
            return None
        calls = re.search(r"cmdstat_unlink:calls=(\d+)", statistics)
        return self._server.process.pid, calls[1] if calls else ""


class SpaceGuard:
    """Stops Redis from growing on a nearly full disk, where it would exit at its next write.

    Requests that add data then get 507. A reserve file is given up, so that deletes can be logged.
    """

    def __init__(self, folder: Path, memory_bytes: int, say: Callable[[str], object]) -> None:
        self._reserve = folder / "reserve"
        self._memory_bytes = memory_bytes
        self._say = say
        self._full = False

    def check(self, server: RedisServer | None) -> None:
        folder, was_full = self._reserve.parent, self._full
        free = shutil.disk_usage(folder).free
        self._full = free < (_ROOMY_BYTES if was_full else _LOW_BYTES)
        if self._full:
            self._reserve.unlink(missing_ok=True)
        elif free >= _ROOMY_BYTES and not self._reserve.exists():
            with suppress(OSError):
                self._reserve.write_bytes(bytes(_RESERVE_BYTES))
        # While the disk is full this is repeated, because a restarted Redis has forgotten it.
        if server and (self._full or was_full):
            limit = 1 if self._full else self._memory_bytes
            if server.ask(f"CONFIG SET maxmemory {limit}") != "+OK":
                self._full = True
        if self._full and not was_full:
            self._say(
                f"The disk of {folder} is full, so frames and uploads are refused. Delete sessions "
                f"or jobs, or free {_ROOMY_BYTES // 1024**2} MiB there."
            )
        elif was_full and not self._full:
            self._say(f"The disk of {folder} has room again.")
