"""A session's events, as server-sent events."""

import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

import orjson
from fastapi import APIRouter, Header, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from service.api import openapi, responses
from service.api.context import LONG_LIVED, Context, Key, Shared
from service.api.requests import LAST_NUMBER, EventsQuery
from service.problems import REDIS_ERRORS
from service.store.sessions import Session, session_not_found
from service.store.streams import Entry
from service.store_errors import NotFoundError

router = APIRouter(tags=["Counts and events"])

_WAIT_SECONDS = 1
_KEEP_ALIVE_SECONDS = 10


@router.get(
    "/v1/sessions/{session_id}/events",
    dependencies=LONG_LIVED,
    response_class=Response,
    responses=openapi.gives_events(responses.ServerEvent),
)
def stream_events(
    context: Shared,
    key: Key,
    query: Annotated[EventsQuery, Query()],
    last_event_id: Annotated[int | None, Header(ge=0, le=LAST_NUMBER)] = None,
) -> Response:
    """Sends the kept events and then new ones as they happen, until the session is deleted.

    A `gap` event stands in for events that have left the history.
    """
    session = context.store.sessions.read(key)
    after = query.after if last_event_id is None else last_event_id
    opening = b"retry: 1000\n\n"
    if after > context.store.events.last_id(session):
        # The id is from an earlier session of this name, or from commits that a failover lost.
        opening, after = opening + _gap(after, 1), 0
    return StreamingResponse(
        _messages(context, session, opening, after, query.follow),
        media_type="text/event-stream",
        headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"},
    )


async def _messages(
    context: Context, session: Session, opening: bytes, after: int, follow: bool
) -> AsyncIterator[bytes]:
    yield opening
    spoke_at = time.monotonic()
    # A follower reconnects by itself, and resumes. Any other reader must see that it was cut off.
    with suppress(*(REDIS_ERRORS if follow else ())):
        while not (follow and context.draining):
            events = await _next_events(context, session, after, _WAIT_SECONDS if follow else 0)
            if events is None and not follow:
                raise session_not_found(session.key)
            if events is None or not (events or follow):
                return
            messages = []
            for event in events:
                if event.number != after + 1:
                    messages.append(_gap(after, event.number))
                after, kind = event.number, orjson.loads(event.data)["type"].encode()
                messages.append(b"id: %d\nevent: %b\ndata: %b\n\n" % (after, kind, event.data))
            if messages or time.monotonic() > spoke_at + _KEEP_ALIVE_SECONDS:
                yield b"".join(messages) or b":\n\n"
                spoke_at = time.monotonic()


async def _next_events(
    context: Context, session: Session, after: int, seconds: float
) -> list[Entry] | None:
    """The next kept events, waiting up to `seconds` for any. None once the session is deleted."""
    stream = context.store.events
    events = await stream.wait(context.event_reader, session, after, seconds)
    if not events or events[0].number == after + 1:
        return events
    try:
        return await run_in_threadpool(stream.page, session, after + 1)
    except NotFoundError:
        return None


def _gap(after: int, next_id: int) -> bytes:
    data = orjson.dumps({"type": "gap", "after_id": after, "next_id": next_id})
    return b"event: gap\ndata: %b\n\n" % data
