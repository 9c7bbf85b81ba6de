"""What the routes share."""

from collections.abc import AsyncIterator
from typing import Annotated

import orjson
from fastapi import Depends, Path
from starlette.requests import HTTPConnection

from service.api.access import Access
from service.api.admission import Admission
from service.problems import Problem
from service.queue.broker import Broker
from service.queue.queues import FRAMES, Queue
from service.queue.sender import Sender
from service.queue.tasks import Task
from service.settings import ServiceSettings
from service.store import Store
from service.store.connection import AsyncDatabase
from service.store.keys import SessionKey, session_key

_LONGEST_IDEMPOTENCY_KEY = 255


class Context:
    """One API process's connections and limits."""

    def __init__(self, settings: ServiceSettings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.broker = Broker(self.store.queue_url)
        self.sender = Sender(self.store.queue_url, settings.request_seconds)
        self.event_reader = AsyncDatabase(self.store.redis_url)
        self.access = Access(settings)
        self.admission = Admission(settings)
        self.draining = False

    async def ask(self, group: str, task: Task, queue: Queue = FRAMES) -> bytes:
        """The body of a worker's reply. Raises the problem, if that is what it holds."""
        status, body, _ = await self.sender.ask(group, task.to_bytes(), task.digest, queue)
        if status != 200:
            raise Problem.from_fields(orjson.loads(body))
        return body

    async def edit(self, key: SessionKey, task: Task) -> bytes:
        """As `ask`, for a frame or an edit, which takes a place among its session's requests."""
        with self.admission.place_in(key.name):
            return await self.ask(key.name, task)


def context_of(connection: HTTPConnection) -> Context:
    context: Context = connection.app.state.context
    return context


def session_key_of(connection: HTTPConnection) -> SessionKey:
    return session_key(connection.scope["owner"], connection.path_params["session_id"])


def idempotency_key_of(connection: HTTPConnection) -> str | None:
    key = connection.headers.get("idempotency-key")
    if key is not None and not 0 < len(key) <= _LONGEST_IDEMPOTENCY_KEY:
        detail = f"An Idempotency-Key has 1 to {_LONGEST_IDEMPOTENCY_KEY} characters."
        raise Problem(422, "invalid_request", detail)
    return key


async def _context(connection: HTTPConnection) -> Context:
    return context_of(connection)


async def _owner(connection: HTTPConnection) -> str:
    return str(connection.scope["owner"])


async def _session_key(
    connection: HTTPConnection, session_id: Annotated[str, Path(examples=["door"])]
) -> SessionKey:
    return session_key_of(connection)


async def _stream_place(connection: HTTPConnection) -> AsyncIterator[None]:
    with context_of(connection).admission.stream():
        yield


Shared = Annotated[Context, Depends(_context)]
Owner = Annotated[str, Depends(_owner)]
Key = Annotated[SessionKey, Depends(_session_key)]
LONG_LIVED = [Depends(_stream_place)]
"""For routes that hold their connection for long, and so count toward `max_streams`."""
