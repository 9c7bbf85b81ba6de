"""The whole service on one machine: started in order, kept running, and stopped in order."""

import fcntl
import http.client
import json
import os
import shutil
import socket
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, NoReturn

from service.launcher.disk import Eraser, SpaceGuard
from service.launcher.errors import LaunchError
from service.launcher.processes import Process, ProcessGroup, start_keepsight, stop
from service.launcher.redis_server import RedisServer, default_memory_bytes, find_server
from service.repeats import without_repeats
from service.settings import ServiceSettings
from service.supervisor import Supervisor, beat, ending

_USUAL_START_SECONDS = 6.0
_LOCK_WAIT_SECONDS = 2.0
_CHECK_SECONDS = 0.1
_EXPLANATIONS = {
    "no_worker": "The first start compiles the tracker, which takes up to a minute.",
    "store_unavailable": "No Redis answers. Check KEEPSIGHT_REDIS_URL and KEEPSIGHT_QUEUE_URL.",
}

Say = Callable[[str], None]


@dataclass(frozen=True)
class Service:
    """A service that is ready at `url`."""

    url: str
    supervisor: Supervisor
    chores: list[Callable[[], None]]
    """What is done each second."""

    def supervise(self) -> NoReturn:
        """Replace whatever ends or freezes, and look after the disk."""
        while True:
            for chore in self.chores:
                chore()
            for _ in range(round(1 / _CHECK_SECONDS)):
                time.sleep(_CHECK_SECONDS)
                self.supervisor.check()


@contextmanager
def launch(
    settings: ServiceSettings,
    host: str = "127.0.0.1",
    port: int = 0,
    workers: int = 1,
    cameras: Path | None = None,
    env: Mapping[str, str] | None = None,
    output: IO[bytes] | None = None,
    say: Say = print,
    prepare: Callable[[], None] = lambda: None,
) -> Iterator[Service]:
    """Run the API, the workers and each Redis that has no URL. Port 0 is any free port.

    `cameras` is a file for a relay, which starts last and stops first. `env` holds further
    settings, and `output` takes the logs in place of this process's streams. `prepare` runs once
    the port and the data folder are known to be free.
    """
    data_dir = settings.data_dir.expanduser().absolute()
    port = usable_port(host, port)
    with ExitStack() as stack:
        lock = stack.enter_context(_locked(data_dir))
        prepare()
        group = stack.enter_context(ProcessGroup())
        temporary = stack.enter_context(_emptied(data_dir / "tmp"))
        memory = settings.redis_memory_bytes or default_memory_bytes()
        guard = SpaceGuard(data_dir, memory, say)
        guard.check(None)
        stack.enter_context(_linked(data_dir / "run", group.folder))

        servers, chores = [], list[Callable[[], None]]()
        redis_url, queue_url = settings.redis_url, settings.queue_url
        options = "--maxmemory", str(memory), "--maxmemory-policy", "noeviction"
        if not (redis_url and queue_url):
            program = find_server(say)
        if not queue_url:
            servers.append(RedisServer(group, "queue", program, None, options))
            queue_url = servers[-1].url
            stack.callback(stop, [servers[-1].process])
        if not redis_url:
            state = RedisServer(group, "state", program, data_dir / "redis", options, [lock])
            servers.append(state)
            redis_url, eraser = state.url, Eraser(state)
            chores += partial(guard.check, state), eraser.check
            stack.callback(stop, [state.process])
            stack.callback(eraser.finish)
        stores = [server.process for server in servers]

        env = {
            **(env or {}),
            "KEEPSIGHT_REDIS_URL": redis_url,
            "KEEPSIGHT_QUEUE_URL": queue_url,
            "KEEPSIGHT_DATA_DIR": str(data_dir),
            "TMPDIR": str(temporary),
            # The command that launches them has fetched what it could.
            "KEEPSIGHT_DOWNLOAD_MODELS": "false",
        }
        start = partial(start_keepsight, group, env=env, output=output)
        pool = [start("worker-1", ["worker"])]
        stack.callback(stop, pool)
        api = start("api", ["api", f"--host={host}", f"--port={port}"])
        # The API stops first, while there are still workers to answer what it has accepted.
        stack.callback(stop, [api])

        for server in servers:
            server.wait_until_ready()
        address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        _wait_until_ready(address, port, [*stores, api, *pool], say)
        # The other workers would have compiled the same code. Now they find it in the cache.
        pool += (start(f"worker-{number}", ["worker"]) for number in range(2, workers + 1))
        url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
        if settings.heartbeat_file:
            chores.append(partial(beat, settings.heartbeat_file))
        children = [*stores, api, *pool]
        if cameras:
            arguments = ["camera", f"--config={cameras.absolute()}", f"--url={url}"]
            children.append(start("relay", arguments, env=env | {"KEEPSIGHT_CAMERA": ""}))
            stack.callback(stop, children[-1:])
        yield Service(
            url, Supervisor(children, settings.frozen_seconds, without_repeats(say)), chores
        )


def default_workers() -> int:
    """One for each core, up to eight."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 8)


def usable_port(host: str = "127.0.0.1", port: int = 0) -> int:
    """`port` if nothing listens on it, or for 0 a port that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as listener:
            return int(listener.getsockname()[1])
    except OSError as error:
        raise LaunchError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from error


@contextmanager
def _locked(data_dir: Path) -> Iterator[int]:
    """Keep other services out of the folder: two servers on one log would destroy it."""
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (data_dir / "lock").open("w")
    except OSError as error:
        raise LaunchError(
            f"Cannot write to {data_dir}: {error.strerror}. Choose another --data-dir."
        ) from error
    with lock:
        # The Redis of a service that was just killed holds the lock for a moment longer.
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise LaunchError(
                        f"Another `keepsight serve` is using {data_dir}. "
                        "Stop it, or choose another --data-dir."
                    ) from None
                time.sleep(_CHECK_SECONDS)
        yield lock.fileno()


@contextmanager
def _emptied(folder: Path) -> Iterator[Path]:
    """A folder for temporary files, which may hold pixels. A killed service leaves some."""
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):  # On a full disk, Python falls back on the system's folder.
        folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _linked(link: Path, folder: Path) -> Iterator[None]:
    link.unlink(missing_ok=True)  # A service that was killed leaves its own.
    link.symlink_to(folder)
    try:
        yield
    finally:
        link.unlink(missing_ok=True)


def _wait_until_ready(host: str, port: int, processes: list[Process], say: Say) -> None:
    explain_at = time.monotonic() + _USUAL_START_SECONDS
    explained: set[str] = set()
    while obstacle := _obstacle(host, port):
        for process in processes:
            if process.exit_code is not None:
                raise LaunchError(f"{ending(process)} before the service was ready.")
        if obstacle["code"] == "redis_misconfigured":
            raise LaunchError(obstacle["detail"])
        explanation = _EXPLANATIONS.get(obstacle["code"])
        if explanation and explanation not in explained and time.monotonic() > explain_at:
            say(f"Still starting. {explanation}")
            explained.add(explanation)
        time.sleep(2 * _CHECK_SECONDS if explained else _CHECK_SECONDS / 2)


def _obstacle(host: str, port: int) -> dict[str, str] | None:
    """None if the service is ready; else the problem that the API gives."""
    with closing(http.client.HTTPConnection(host, port, timeout=5)) as connection:
        try:
            connection.request("GET", "/readyz")
            answer = connection.getresponse()
            return None if answer.status == http.HTTPStatus.OK else dict(json.load(answer))
        except OSError, ValueError, http.client.HTTPException:
            return {"code": "no_answer"}
