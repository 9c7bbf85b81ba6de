"""Servers whose CPU time and memory are counted over all their processes."""

import time
from contextlib import suppress

import psutil
import redis

from service.client import Client
from service.launcher.supervisor import default_workers
from tests.servers import Server

_OWN_STORES = dict.fromkeys(
    ["KEEPSIGHT_REDIS_URL", "KEEPSIGHT_QUEUE_URL", "KEEPSIGHT_MEDIA_URL", "KEEPSIGHT_API_KEYS"], ""
)


def family(pid):
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def cpu_seconds(pid):
    """User and system time of a process and all its descendants, ended ones too."""
    total = 0.0
    for process in family(pid):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def cost(clock, work):
    """How far `clock()` moves during `work()`."""
    before = clock()
    work()
    return clock() - before


class Keepsight(Server):
    """`keepsight serve` with its default settings."""

    def __init__(self, folder, env=None):
        started = time.perf_counter()
        super().__init__(folder, default_workers(), _OWN_STORES | (env or {}))
        self.start_seconds = time.perf_counter() - started
        self.client = self.enter_context(Client(self.url))
        self._state = self.enter_context(redis.Redis.from_url(self.redis_url))

    def cpu(self):
        return cpu_seconds(self.process.pid)

    def bytes_sent_to_state(self):
        return self._state.info("stats")["total_net_input_bytes"]

    def workers(self):
        return [psutil.Process(self.pid(f"worker-{n + 1}")) for n in range(default_workers())]

    def new_session(self, **settings):
        return self.client.create_session(**settings).id
