"""Finds or installs a real Redis server, and starts it on a private socket."""

import fcntl
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import platformdirs

from service.launcher.errors import LaunchError
from service.launcher.processes import Process, ProcessGroup

_OLDEST_MAJOR_VERSION = 7
_BLOCK_BYTES = 64 * 1024
_PACKAGE = "valkey-server >=8"


def find_server(say: Callable[[str], None] = print) -> Path:
    """Redis or Valkey from PATH, if new enough; else Valkey, installed once in the user's cache."""
    for name in ("redis-server", "valkey-server"):
        if (found := shutil.which(name)) and _major_version(found) >= _OLDEST_MAJOR_VERSION:
            return Path(found)
    return _installed_valkey(say)


def _installed_valkey(say: Callable[[str], None]) -> Path:
    cache = platformdirs.user_cache_path("keepsight", ensure_exists=True)
    prefix = cache / "valkey"
    complete = prefix / "installed"
    with (cache / "valkey.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            say(f"No Redis 7 or later is on PATH. Installing Valkey from conda-forge in {prefix}")
            shutil.rmtree(prefix, ignore_errors=True)
            done = subprocess.run(
                [sys.executable, "-P", Path(__file__).with_name("conda.py"), prefix, _PACKAGE],
                capture_output=True,
                text=True,
                pass_fds=[lock.fileno()],
            )
            if done.returncode:
                cause = done.stderr.strip().rpartition("\n")[2]
                raise LaunchError(
                    f"Valkey could not be installed ({cause}). Put redis-server 7 or later on "
                    "PATH, or set KEEPSIGHT_REDIS_URL and KEEPSIGHT_QUEUE_URL."
                )
            complete.touch()
    return prefix / "bin" / "valkey-server"


def _major_version(program: str) -> int:
    banner = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    version = re.search(r"v=(\d+)", banner)
    return int(version[1]) if version else 0


class RedisServer:
    """A server that writes each commit to `data` before it answers, or without `data` never writes.

    `keep_fds` stay open in the server, so that a lock lasts for as long as it does.
    """

    def __init__(
        self,
        group: ProcessGroup,
        name: str,
        program: Path,
        data: Path | None = None,
        options: Sequence[str] = (),
        keep_fds: Sequence[int] = (),
    ) -> None:
        self.socket = group.folder / f"{name}.sock"
        self.url = f"unix://{quote(str(self.socket))}"
        self._program = program
        self._data = data
        # Not beside the data: on a full disk, that is where the last words could not be written.
        self._log = group.folder / f"{name}.log"
        command: list[str | Path] = [program, "--port", "0", "--unixsocket", self.socket]
        command += ["--dir", data or group.folder, "--save", ""]
        command += ["--logfile", self._log, "--loglevel", "warning", "--latency-tracking", "no"]
        if data:
            data.mkdir(mode=0o700, parents=True, exist_ok=True)
            command += ["--appendonly", "yes", "--appendfsync", "always"]
            # Redis and Valkey cannot read each other's snapshots; both read plain commands.
            command += ["--aof-use-rdb-preamble", "no"]
        self.process: Process = group.start(
            name,
            [*command, *options],
            keep_fds=keep_fds,
            shows_life=lambda: self.ask("PING") is not None,
            before_start=self._tidy,
        )

    def wait_until_ready(self) -> None:
        """Return once the data is loaded."""
        while self.ask("PING") != "+PONG":
            if self.process.exit_code is not None:
                raise LaunchError(f"The {self.process.name} Redis did not start. {self._cause()}")
            time.sleep(0.01)

    def ask(self, command: str) -> str | None:
        """The text of the reply to a command of plain words, or None if none came in a second."""
        with socket.socket(socket.AF_UNIX) as connection, suppress(OSError):
            connection.settimeout(1)
            connection.connect(str(self.socket))
            connection.sendall(f"{command}\r\n".encode())
            with connection.makefile("rb") as reply:
                head = reply.readline()
                text = reply.read(int(head[1:])) if head.startswith(b"$") else head
            return text.decode(errors="replace").strip() or None
        return None

    def _tidy(self) -> None:
        """Clear away what a kill or a power cut leaves, before each start."""
        with suppress(OSError):
            self._log.unlink(missing_ok=True)
            if self._data:
                for leftover in self._data.glob("**/temp-*"):
                    leftover.unlink()
                for log in self._data.glob("appendonlydir/*.incr.aof"):
                    _drop_zero_tail(log)

    def _cause(self) -> str:
        said = self._log.read_text(errors="replace") if self._log.exists() else ""
        last_words = " ".join(said.splitlines()[-2:])
        if not (self._data and "-check-aof" in last_words):
            return last_words
        checker = self._program.with_name(self._program.name.replace("server", "check-aof"))
        manifest = self._data / "appendonlydir" / "appendonly.aof.manifest"
        return (
            f"Its log of commits is damaged. Restore a backup, or copy {self._data} and then run "
            f"`{shlex.join(map(str, (checker, '--fix', manifest)))}`, which drops the commits "
            "from the damage on."
        )


def _drop_zero_tail(log: Path) -> None:
    """A power cut can leave zeros where an unanswered commit was to go, which Redis refuses."""
    with log.open("r+b") as file:
        end = file.seek(0, os.SEEK_END)
        while end:
            start = file.seek(max(end - _BLOCK_BYTES, 0))
            kept = file.read(end - start).rstrip(b"\0")
            if start + len(kept) == end:
                return
            end = file.truncate(start + len(kept))


def default_memory_bytes() -> int:
    """A quarter of the memory of this machine, or of its container."""
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total // 4
