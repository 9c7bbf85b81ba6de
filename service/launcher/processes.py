"""Child processes that cannot outlive their parent."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

DRAIN_SECONDS = 15.0
_LONGEST_SOCKET_FOLDER = 60
_HEARTBEAT = "KEEPSIGHT_HEARTBEAT_FILE"

# The guard waits on a pipe that only the parent holds open. The kernel closes it however the
# parent ends, SIGKILL included, and the guard then takes its whole process group with it.
_GUARD = 'trap "" HUP INT TERM; read _; rm -rf "$1"; kill -s KILL 0'


class ProcessGroup:
    """Processes, and a private `folder` for their sockets, that are gone when this process is.

    The group is not the terminal's, so Ctrl-C reaches the parent alone, which stops its children
    in the order that it needs.
    """

    def __init__(self) -> None:
        # The path of a socket is limited to about 100 bytes.
        short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_SOCKET_FOLDER
        self.folder = Path(tempfile.mkdtemp(prefix="keepsight-", dir=None if short else "/tmp"))
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, "keepsight-guard", self.folder],
            stdin=subprocess.PIPE,
            env={"PATH": os.defpath},
            process_group=0,
        )
        self._members: list[Process] = []

    def start(
        self,
        name: str,
        command: Sequence[str | Path],
        env: Mapping[str, str] | None = None,
        output: IO[bytes] | None = None,
        keep_fds: Sequence[int] = (),
        shows_life: Callable[[], bool] = lambda: True,
        before_start: Callable[[], None] = lambda: None,
    ) -> Process:
        """Run `command`, with `env` added to this process's environment."""
        pid_file = self.folder / f"{name}.pid"
        process = Process(
            pid_file,
            command,
            env or {},
            output,
            keep_fds,
            self._guard.pid,
            shows_life,
            before_start,
        )
        process.start()
        self._members.append(process)
        return process

    def close(self) -> None:
        """Kill whatever still runs."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._guard.pid, signal.SIGKILL)
        self._guard.communicate()
        for process in self._members:
            process.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Process:
    """One command of a group, which can be started again after it has ended."""

    def __init__(
        self,
        pid_file: Path,
        command: Sequence[str | Path],
        env: Mapping[str, str],
        output: IO[bytes] | None,
        keep_fds: Sequence[int],
        group_id: int,
        shows_life: Callable[[], bool],
        before_start: Callable[[], None],
    ) -> None:
        self.name = pid_file.stem
        self._pid_file = pid_file
        self._command = command
        self._env = {**os.environ, **env}
        self._output = output
        self._keep_fds = keep_fds
        self._group_id = group_id
        self._shows_life = shows_life
        self._before_start = before_start

    def start(self) -> None:
        self._before_start()
        self._child = subprocess.Popen(
            self._command,
            env=self._env,
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._output,
            pass_fds=self._keep_fds,
            process_group=self._group_id,
        )
        with suppress(OSError):  # A full disk must not prevent a restart.
            self._pid_file.write_text(f"{self.pid}\n")

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def exit_code(self) -> int | None:
        """None while it runs; minus the signal's number if a signal ended it."""
        return self._child.poll()

    def shows_life(self) -> bool:
        return self._shows_life()

    def signal(self, number: int) -> None:
        self._child.send_signal(number)

    def wait(self, seconds: float) -> int | None:
        """The exit code, or None if it still runs after `seconds`."""
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(seconds)
        return self.exit_code

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()


def stop(processes: Iterable[Process]) -> None:
    """Ask the processes to finish their work, and kill those that take too long."""
    stopping = list(processes)
    for process in stopping:
        process.signal(signal.SIGTERM)
    deadline = time.monotonic() + DRAIN_SECONDS
    for process in stopping:
        process.wait(max(0.0, deadline - time.monotonic()))
        process.kill()


def start_keepsight(
    group: ProcessGroup,
    name: str,
    arguments: Sequence[str],
    env: Mapping[str, str],
    output: IO[bytes] | None = None,
) -> Process:
    """Run `keepsight ARGUMENTS` from the same code as this process, whatever the current folder."""
    command = [sys.executable, "-P", "-m", "service", *arguments]
    heartbeat = _Heartbeat(Path(env.get(_HEARTBEAT) or group.folder / f"{name}.beat"))
    env = {**env, "PYTHONPATH": os.pathsep.join(sys.path), _HEARTBEAT: str(heartbeat.file)}
    return group.start(name, command, env, output, (), heartbeat.has_moved, heartbeat.forget)


class _Heartbeat:
    """A file that a healthy process touches."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._touched_at = 0

    def has_moved(self) -> bool:
        before = self._touched_at
        try:
            self._touched_at = self.file.stat().st_mtime_ns
        except OSError:
            return before != 0  # A cleaner took the file, and a full disk may keep it away.
        return self._touched_at != before

    def forget(self) -> None:
        """Take no account of what an earlier process did."""
        self.has_moved()
