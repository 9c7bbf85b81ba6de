"""Servers whose CPU time and memory are counted over all their processes."""

import ctypes
import sys
import time
import uuid
from contextlib import suppress

import httpx
import numpy as np
import psutil

from benchmarks.serving import baseline
from service.client import Client
from service.launcher.launch import default_workers
from service.settings import ServiceSettings
from tests.servers import Processes, Server, is_listening, usable_port

ROLES = ["API", "state Redis", "queue Redis", "workers"]

_UNSET = {f"KEEPSIGHT_{name}": "" for name in ("REDIS_URL", "QUEUE_URL", "MEDIA_URL", "API_KEYS")}
_UNSET["PYTHONDONTWRITEBYTECODE"] = ""  # As under scripts/serve.
_LIBC = ctypes.CDLL(None)


def family(pid):
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def cpu_seconds(pid):
    """User and system time of a process and all its descendants, ended ones too."""
    total = 0.0
    for process in family(pid):
        # psutil counts in steps of 10 ms, which is several frames; the process's clock is exact.
        clock = ctypes.c_int()
        with suppress(psutil.NoSuchProcess, OSError):
            if _LIBC.clock_getcpuclockid(process.pid, ctypes.byref(clock)) == 0:
                total += time.clock_gettime(clock.value) + sum(process.cpu_times()[2:4])
    return total


def megabytes(process):
    return process.memory_info().rss / 1e6


def cost(clock, work):
    """How far `clock()` moves during `work()`."""
    before = clock()
    work()
    return clock() - before


def milliseconds(seconds, count=1):
    return "" if seconds is None else f"{1e3 * seconds / count:.2f}"


class Keepsight(Server):
    """`keepsight serve` with its default settings."""

    def __init__(self, folder, workers=None, env=None):
        self._workers = workers or default_workers()
        started = time.perf_counter()
        super().__init__(folder, self._workers, _UNSET | (env or {}))
        self.start_seconds = time.perf_counter() - started
        self.client = self.enter_context(Client(self.url))
        urls = {"redis_url": self.redis_url, "queue_url": self.queue_url}
        self.settings = ServiceSettings(**urls, data_dir=self.data_dir)
        self._wait_for_every_worker()

    def cpu(self):
        return cpu_seconds(self.process.pid)

    def cpu_by_role(self):
        """In the order of `ROLES`. The little that the supervisor uses goes with the workers."""
        others = [cpu_seconds(self.pid(name)) for name in ("api", "state", "queue")]
        return np.array([*others, self.cpu() - sum(others)])

    def workers(self):
        return [psutil.Process(self.pid(f"worker-{n + 1}")) for n in range(self._workers)]

    def new_session(self, **settings):
        return self.client.create_session(**settings).id

    def _wait_for_every_worker(self):
        """It is ready with its first worker, while the others may still spend CPU on starting."""
        expected = f'keepsight_workers{{lane="jobs"}} {self._workers}.0'
        self.wait_for(self.process, lambda: expected in httpx.get(f"{self.url}/metrics").text)


class Baseline(Processes):
    def __init__(self, folder, weights):
        super().__init__(folder)
        port = usable_port()
        self.url = f"http://127.0.0.1:{port}"
        self.process = self.start("baseline", sys.executable, baseline.__file__, port, weights)
        self.wait_for(self.process, lambda: is_listening(port))

    def cpu(self):
        return cpu_seconds(self.process.pid)

    def new_session(self):
        return uuid.uuid4().hex
