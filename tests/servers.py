"""Real processes for tests: a whole `keepsight serve`, or its parts one by one."""

import os
import re
import shutil
import socket
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import psutil
import pytest

from service.launcher.launch import usable_port
from service.launcher.processes import ProcessGroup, start_keepsight
from service.launcher.redis_server import RedisServer, find_server

START_SECONDS = 240  # Enough for a first compile on a busy machine.


def missing(reason):
    """Skip a test for a user who lacks what it needs. CI has everything, so there it fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    """The path of a program that the test needs."""
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    return Path(found or missing(f"{name} is not on PATH"))


def wait_for(condition, seconds=60):
    """The first true value of `condition()`."""
    started = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - started
        assert waited < seconds, f"waited {seconds} s for {condition}"
        time.sleep(min(0.02 + waited / 30, 0.5))  # Asking often would slow what it waits for.
    return value


def is_ready(url):
    try:
        return httpx.get(f"{url}/readyz", verify=False, trust_env=False).status_code == 200
    except httpx.TransportError:
        return False


def is_listening(port):
    with socket.socket() as connection:
        return connection.connect_ex(("127.0.0.1", port)) == 0


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def all_gone(family):
    def gone(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(gone, family))


class Processes(ExitStack):
    """Processes that end with the `with` block. What each prints goes to `log(name)`."""

    def __init__(self, folder):
        super().__init__()
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.group = self.enter_context(ProcessGroup())

    def start(self, name, *command, env=None):
        return self.group.start(name, list(map(str, command)), env, self._output(name))

    def keepsight(self, name, *arguments, env=None):
        arguments = list(map(str, arguments))
        return start_keepsight(self.group, name, arguments, env or {}, self._output(name))

    def log(self, name):
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def wait_for(self, process, condition, seconds=START_SECONDS):
        """As `wait_for`, but fails at once, with its output, if `process` ends."""

        def check():
            assert process.exit_code is None, self.log(process.name)
            return condition()

        return wait_for(check, seconds)

    def wait_for_url(self, serve):
        """The address that a `keepsight serve` prints when it is ready."""
        return self.wait_for(serve, lambda: re.search(r"ready at (\S+)", self.log(serve.name)))[1]

    def __exit__(self, kind, *details):
        if kind is not None:
            for log in self.folder.glob("*.log"):
                print(f"The end of {log.name}:\n{self.log(log.stem)[-3000:]}", file=sys.stderr)
        return super().__exit__(kind, *details)

    def _output(self, name):
        return self.enter_context((self.folder / f"{name}.log").open("ab"))


class Server(Processes):
    """A real `keepsight serve` at `url`, which restarts whatever is killed."""

    def __init__(self, folder, workers=1, env=None, options=()):
        super().__init__(folder)
        self.data_dir = self.folder / "data"
        options = [
            *options,
            "--port",
            usable_port(),
            "--workers",
            workers,
            "--data-dir",
            self.data_dir,
        ]
        self.process = self.keepsight("serve", "serve", *options, env=env)
        self.url = self.wait_for_url(self.process)
        self.redis_url, self.queue_url = (
            f"unix://{(self.data_dir / 'run').resolve()}/{name}.sock" for name in ("state", "queue")
        )

    def pid(self, name):
        """The current id of `state`, `queue`, `api` or `worker-N`."""
        return int(wait_for((self.data_dir / "run" / f"{name}.pid").read_text))

    def log(self, name="serve"):
        return super().log(name)


class Stack(Processes):
    """Both Redis servers, to which a test adds APIs and workers. Nothing restarts by itself.

    Each process has `pid`, `exit_code`, `kill()`, `signal(number)`, `wait(seconds)` and `start()`.
    """

    def __init__(self, folder, env=None, redis_program=None):
        super().__init__(folder)
        redis_program = redis_program or find_server()
        self.data_dir = self.folder / "data"
        self.state = RedisServer(self.group, "state", redis_program, self.data_dir / "redis")
        self.queue = RedisServer(self.group, "queue", redis_program)
        self.state.wait_until_ready()
        self.queue.wait_until_ready()
        self.env = {
            "KEEPSIGHT_REDIS_URL": self.state.url,
            "KEEPSIGHT_QUEUE_URL": self.queue.url,
            "KEEPSIGHT_DATA_DIR": str(self.data_dir),
            **(env or {}),
        }

    def api(self, name="api", env=None):
        """An API that listens at its `url`."""
        port = usable_port()
        api = self.keepsight(name, "api", "--port", port, env=self.env | (env or {}))
        api.url = f"http://127.0.0.1:{port}"
        self.wait_for(api, lambda: is_listening(port))
        return api

    def worker(self, name="worker", env=None):
        """A worker, which is still starting on return."""
        return self.keepsight(name, "worker", env=self.env | (env or {}))

    def wait_until_ready(self, api):
        self.wait_for(api, lambda: is_ready(api.url))
