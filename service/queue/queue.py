"""The work queue, in the memory-only Redis. `queue.lua` has its keys and its rules."""

import asyncio
import itertools
import secrets
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from service.problems import REDIS_ERRORS, Problem
from service.store.connection import Argument, AsyncDatabase, Command, Database, Script

# Finishing work frees memory, so it must go on when Redis is full. Writing a request does not.
_QUEUE = Script(__package__, "queue.lua", flags="allow-oom")
_PREFIX = "keepsight:{queue}:"
_BACKGROUND_SECONDS = 24 * 3600
_IDLE_MILLISECONDS = 500
NO_WORKER_SECONDS = 5


@dataclass(frozen=True)
class Lane:
    """One kind of work, with its own workers."""

    name: str
    lease_seconds: float
    """A worker that is silent for this long counts as dead."""
    patience_seconds: float
    """How far a worker may reach past the first in line for a session that it has loaded."""

    @cached_property
    def key(self) -> str:
        return f"{_PREFIX}{self.name}:"

    def request(self, request_id: str) -> str:
        return f"{self.key}request:{request_id}"


FRAMES = Lane("frames", lease_seconds=1, patience_seconds=0.1)
JOBS = Lane("jobs", lease_seconds=3, patience_seconds=5)
RENDERS = Lane("renders", lease_seconds=3, patience_seconds=0)
LANES = FRAMES, JOBS, RENDERS


class Load(NamedTuple):
    requests: int
    lines: int
    workers: int
    busy_workers: int


class Reply(NamedTuple):
    status: int
    body: bytes


@dataclass(frozen=True, slots=True)
class Delivery:
    """A request in a worker's hands."""

    id: str
    line: str
    deaths: int
    """How many workers died while they held it."""
    warm: bool
    """Whether this worker also had the line's previous request."""
    request: bytes | None
    """None if it was withdrawn or has expired."""


class Queue:
    """Submits work that nobody waits for, and measures the lanes."""

    def __init__(self, url: str) -> None:
        self.database = Database(url)

    def submit(self, lane: Lane, line: str, request_id: str) -> None:
        """Queue a request, unless it is queued."""
        self.database.call("SET", lane.request(request_id), "", "EX", _BACKGROUND_SECONDS)
        self.database.run(_QUEUE, lane.key, "submit", line, request_id)

    def count_workers(self, lane: Lane) -> int:
        return int(self.database.run(_QUEUE, lane.key, "workers")[0])

    def measure(self, lane: Lane) -> Load:
        return Load(*self.database.run(_QUEUE, lane.key, "measure")[0])

    def claim_sweep(self, seconds: float) -> bool:
        """True for one caller in each period."""
        with suppress(*REDIS_ERRORS):
            claim = "SET", f"{_PREFIX}sweep", "", "NX", "PX", int(seconds * 1000)
            return bool(self.database.call(*claim))
        return False


class Receiver:
    """A worker's end of a lane."""

    def __init__(self, queue: Queue, lane: Lane) -> None:
        self.lane = lane
        self._database = queue.database
        self._name = secrets.token_hex(8)
        self._lease = round(lane.lease_seconds * 1e6)
        self._patience = round(lane.patience_seconds * 1e6)
        self._fetch: Command = "GETDEL", f"{lane.key}hand:{self._name}"

    def take(self) -> Delivery | None:
        """The next request, or None, in which case `wait` will be woken with it."""
        return self._next()

    def wait(self) -> Delivery | None:
        tasks = f"{self.lane.key}tasks:{self._name}"
        sleep = "XREAD", "BLOCK", _IDLE_MILLISECONDS, "STREAMS", tasks, 0
        woken, request = self._database.in_order(sleep, self._fetch)
        if not woken:
            return self.take()
        [[_, [(_, fields)]]] = woken
        return _delivery(fields[b"task"], request)

    def is_wanted(self, delivery: Delivery) -> bool:
        return bool(self._database.call("EXISTS", self.lane.request(delivery.id)))

    def finish(self, delivery: Delivery, reply: Reply | None = None) -> Delivery | None:
        """Answer and remove a request, then `take`."""
        if reply is None:
            return self._next("finished")
        channel = _replies(delivery.id.partition(".")[0])
        message = f"{delivery.id} {reply.status} ".encode() + reply.body
        return self._next("finished", channel, message)

    def give_way(self) -> Delivery | None:
        """Leave the request in hand for its line's next turn, then `take`."""
        return self._next("unfinished")

    def beat(self) -> None:
        self._database.run(_QUEUE, self.lane.key, "beat", self._name, self._lease)

    def leave(self) -> None:
        """Hand on any request at once. If this fails, the lease runs out instead."""
        with suppress(*REDIS_ERRORS):
            self._database.run(_QUEUE, self.lane.key, "leave", self._name)

    def _next(self, *turn: Argument) -> Delivery | None:
        words = "next", self._name, self._lease, self._patience, *turn
        task, request = self._database.run(_QUEUE, self.lane.key, *words, then=[self._fetch])
        return _delivery(task, request) if task else None


class Sender:
    """The API's end of the frames lane. One connection brings all of a process's replies."""

    def __init__(self, url: str, timeout_seconds: float) -> None:
        self._database = AsyncDatabase(url)
        self._timeout_seconds = timeout_seconds
        self._expiry_milliseconds = int(timeout_seconds * 1000) + 1
        self._name = secrets.token_hex(8)
        self._numbers = itertools.count()
        self._waiting: dict[str, asyncio.Future[Reply | None]] = {}
        self.listening = asyncio.Event()

    async def ask(self, line: str, request: bytes, digest: str) -> Reply:
        """Queue a request behind the others of its line, and return the worker's reply."""
        if not self.listening.is_set():
            raise _queue_unavailable()
        request_id = f"{self._name}.{next(self._numbers)}/{digest[:16]}"
        answer = self._waiting[request_id] = asyncio.get_running_loop().create_future()
        write = "SET", FRAMES.request(request_id), request, "PX", self._expiry_milliseconds
        try:
            await self._database.run(_QUEUE, FRAMES.key, "submit", line, request_id, after=[write])
            reply = await self._wait_for(answer)
        except TimeoutError:
            await self._database.run(_QUEUE, FRAMES.key, "withdraw", line, request_id)
            raise no_worker() from None
        finally:
            del self._waiting[request_id]
        if reply is None:
            raise _queue_unavailable()
        return reply

    async def _wait_for(self, answer: asyncio.Future[Reply | None]) -> Reply | None:
        """Raises `TimeoutError` at the time limit, or sooner if there is no worker at all."""
        seconds = self._timeout_seconds
        while seconds > 0:
            await asyncio.wait([answer], timeout=min(seconds, NO_WORKER_SECONDS))
            if answer.done():
                return answer.result()
            if not await self._database.run(_QUEUE, FRAMES.key, "workers"):
                break
            seconds -= NO_WORKER_SECONDS
        raise TimeoutError

    async def listen(self) -> None:
        """Hand replies to those who wait for them, until cancelled."""
        while True:
            with suppress(TimeoutError, *REDIS_ERRORS):
                await self._listen_until_cut_off()
            self.listening.clear()
            for request_id in self._waiting:
                self._answer(request_id, None)
            await asyncio.sleep(0.1)

    async def _listen_until_cut_off(self) -> None:
        async for message in self._database.subscribe(_replies(self._name)):
            if message is None:
                self.listening.set()
            else:
                request_id, status, body = message.split(b" ", 2)
                self._answer(request_id.decode(), Reply(int(status), body))

    def _answer(self, request_id: str, reply: Reply | None) -> None:
        if (answer := self._waiting.get(request_id)) and not answer.done():
            answer.set_result(reply)


def no_worker() -> Problem:
    detail = "No worker answered in time. Send this again, and check that workers are running."
    return Problem(503, "no_worker", detail)


def _queue_unavailable() -> Problem:
    return Problem(503, "queue_unavailable", "The queue's Redis is not available. Send this again.")


def _replies(sender: str) -> str:
    return f"{_PREFIX}replies:{sender}"


def _delivery(task: bytes, request: bytes | None) -> Delivery:
    request_id, line, deaths, warm = task.decode().split(" ")
    return Delivery(request_id, line, int(deaths), warm == "1", request)
