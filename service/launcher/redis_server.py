"""Finds or installs a real Redis server, and starts it on a private socket."""

import fcntl
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import quote

import platformdirs

from service.launcher.errors import LaunchError
from service.launcher.processes import Process, ProcessGroup

_OLDEST_MAJOR_VERSION = 7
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
        self._log = (data or group.folder) / f"{name}.log"
        command: list[str | Path] = [program, "--port", "0", "--unixsocket", self.socket]
        command += ["--dir", data or group.folder, "--save", ""]
        command += ["--logfile", self._log, "--loglevel", "warning", "--latency-tracking", "no"]
        if data:
            data.mkdir(mode=0o700, parents=True, exist_ok=True)
            command += ["--appendonly", "yes", "--appendfsync", "always"]
            # Redis and Valkey cannot read each other's snapshots; both read plain commands.
            command += ["--aof-use-rdb-preamble", "no"]
        self.process: Process = group.start(name, [*command, *options], keep_fds=keep_fds)

    def wait_until_ready(self) -> None:
        """Return once the data is loaded."""
        while not self._answers():
            if self.process.exit_code is not None:
                said = self._log.read_text(errors="replace") if self._log.exists() else ""
                last_words = " ".join(said.splitlines()[-2:])
                raise LaunchError(f"The {self.process.name} Redis did not start. {last_words}")
            time.sleep(0.01)

    def _answers(self) -> bool:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(1)
            try:
                connection.connect(str(self.socket))
                connection.sendall(b"PING\r\n")
                return connection.recv(16).startswith(b"+PONG")
            except OSError:
                return False
