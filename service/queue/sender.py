"""An API process's end of the queues whose replies it waits for."""

import asyncio
import itertools
import logging
import secrets

from service.problems import REDIS_ERRORS, SETUP_ERRORS, Problem, as_problem
from service.queue.queues import FRAMES, SCRIPT, Queue, Reply, reply_channel
from service.store.connection import AsyncDatabase

log = logging.getLogger(__name__)

NO_WORKER_SECONDS = 5


class Sender:
    """Sends requests and waits. One connection brings all of a process's replies."""

    def __init__(self, url: str, timeout_seconds: float) -> None:
        self._database = AsyncDatabase(url)
        self._timeout_seconds = timeout_seconds
        self._expiry_milliseconds = int(timeout_seconds * 1000) + 1
        self._name = secrets.token_hex(8)
        self._numbers = itertools.count()
        self._waiting: dict[str, asyncio.Future[Reply | None]] = {}
        self._failure: Problem | None = None
        self.listening = asyncio.Event()

    async def ask(self, group: str, request: bytes, digest: str, queue: Queue = FRAMES) -> Reply:
        """Queue a request behind the others of its group, and return the worker's reply."""
        self.check_listening()
        request_id = f"{self._name}.{next(self._numbers)}/{digest[:16]}"
        answer = self._waiting[request_id] = asyncio.get_running_loop().create_future()
        write = "SET", queue.request(request_id), request, "PX", self._expiry_milliseconds
        try:
            words = "submit", group, request_id, queue.patience
            await self._database.run(SCRIPT, queue.key, *words, after=[write])
            reply = await self._wait_for(answer, queue)
        except TimeoutError:
            await self._database.run(SCRIPT, queue.key, "withdraw", group, request_id)
            raise no_worker() from None
        finally:
            del self._waiting[request_id]
        if reply is None:
            raise _queue_unavailable()
        return reply

    async def _wait_for(self, answer: asyncio.Future[Reply | None], queue: Queue) -> Reply | None:
        """Raises `TimeoutError` at the time limit, or sooner if there is no worker at all."""
        seconds = self._timeout_seconds
        while seconds > 0:
            await asyncio.wait([answer], timeout=min(seconds, NO_WORKER_SECONDS))
            if answer.done():
                return answer.result()
            if not await self._database.run(SCRIPT, queue.key, "workers"):
                break
            seconds -= NO_WORKER_SECONDS
        raise TimeoutError

    def check_listening(self) -> None:
        """Raise the reason, if replies cannot be received now."""
        if not self.listening.is_set():
            problem = self._failure or _queue_unavailable()
            raise Problem(problem.status, problem.code, problem.detail)

    async def listen(self) -> None:
        """Hand replies to those who wait for them, until cancelled."""
        while True:
            try:
                await self._listen_until_cut_off()
            except (TimeoutError, *REDIS_ERRORS) as error:
                self._note_failure(error)
            self.listening.clear()
            for request_id in self._waiting:
                self._answer(request_id, None)
            await asyncio.sleep(0.1)

    def _note_failure(self, error: Exception) -> None:
        log.warning("No replies can come from the queue's Redis: %s", str(error) or "it is silent")
        self._failure = as_problem(error) if isinstance(error, SETUP_ERRORS) else None

    async def _listen_until_cut_off(self) -> None:
        async for message in self._database.subscribe(reply_channel(self._name)):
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
