"""Creating, listing, reading, editing and deleting sessions."""

import secrets
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import quote, unquote

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from service.api import openapi, responses
from service.api.bodies import read_json
from service.api.context import Key, Owner, Shared
from service.api.requests import PageQuery, SessionIn, SessionPatch
from service.api.responses import json_response, page_response
from service.api.routes.counts import totals
from service.problems import REDIS_ERRORS, Problem
from service.queue.tasks import Task
from service.session_settings import SessionSettings, with_defaults
from service.store import Store
from service.store.health import health_fields
from service.store.keys import SessionKey
from service.store.sessions import Session
from tracker_core.networks import check_labels, detector_labels, require_weights

router = APIRouter(tags=["Sessions"])

_LINE = {"name": "door", "start": [0.5, 0], "end": [0.5, 1], "inside": [1, 0.5]}


@router.post(
    "/v1/sessions",
    status_code=201,
    response_model=responses.Session,
    responses={200: {"model": responses.Session, "description": "It exists, with these settings"}},
    openapi_extra=openapi.takes(
        openapi.as_json(SessionIn, {"id": "door", "fps": 25, "lines": [_LINE]})
    ),
)
async def create_session(request: Request, context: Shared, owner: Owner) -> Response:
    """Creates the tracking state of one camera or video. With an `id`, it is safe to repeat."""
    wanted = await read_json(request, SessionIn)
    check_networks(wanted)
    key = SessionKey(owner, wanted.id or secrets.token_hex(8))
    settings = wanted.model_dump(mode="json", exclude={"id"})
    session, is_new = await run_in_threadpool(context.store.sessions.create, key, settings)
    if differing := [name for name in settings if settings[name] != session.settings[name]]:
        raise Problem(
            409,
            "session_exists",
            f"The session {key.id!r} exists with other settings ({', '.join(differing)}). "
            "Change it with PATCH, or choose another id.",
        )
    location = f"/v1/sessions/{quote(key.id, safe='')}"
    return json_response(
        await run_in_threadpool(_view, context.store, session), 201 if is_new else 200, location
    )


@router.get("/v1/sessions", response_model=responses.Page[responses.SessionSummary])
def list_sessions(context: Shared, owner: Owner, query: Annotated[PageQuery, Query()]) -> Response:
    """Lists your sessions in the order of their ids."""
    after = unquote(query.cursor) if query.cursor else None
    rows = context.store.sessions.page(owner, after, query.limit + 1)
    items = [
        {"id": row["id"]}
        | with_defaults(row.pop("settings"))
        | health_fields(row.pop("arrivals"))
        | row
        for row in rows
    ]
    return page_response(items, [quote(row["id"], safe="") for row in rows], query.limit)


@router.get("/v1/sessions/{session_id}", response_model=responses.Session)
def read_session(context: Shared, key: Key) -> Response:
    """Gives the settings, the current tracks and the totals."""
    return json_response(_view(context.store, context.store.sessions.read(key)))


@router.patch(
    "/v1/sessions/{session_id}",
    response_model=responses.Session,
    openapi_extra=openapi.takes(openapi.as_json(SessionPatch, {"lines": [_LINE]})),
)
async def edit_session(request: Request, context: Shared, key: Key) -> Response:
    """Changes settings between two frames. Tracks and totals stay."""
    patch = await read_json(request, SessionPatch)
    await context.edit(
        key, Task.new("configure", patch.model_dump(mode="json", exclude_unset=True))
    )
    if patch.model_dump().get("snapshot") is False:
        await run_in_threadpool(context.broker.forget_snapshot, key.name)
    return await run_in_threadpool(read_session, context, key)


@router.delete("/v1/sessions/{session_id}", status_code=204)
def delete_session(context: Shared, key: Key) -> None:
    """Deletes a session with its history, jobs and videos."""
    context.store.sessions.delete(key)
    with suppress(*REDIS_ERRORS):  # It expires by itself.
        context.broker.forget_snapshot(key.name)


def check_networks(settings: SessionSettings) -> None:
    """Raise unless this server has the networks and labels that the settings name."""
    if settings.engine == "neural":
        require_weights()
    if settings.detector:
        known = detector_labels(settings.detector)
        check_labels(settings.detector, known, settings.detector_options.labels)


def _view(store: Store, session: Session) -> dict[str, Any]:
    return {
        "id": session.key.id,
        **session.settings,
        "last_frame": session.last_frame,
        "created_at": session.created_at,
        "updated_at": session.updated_at,
        **health_fields(session.arrivals),
        "last_event_id": store.events.last_id(session),
        "tracks": store.results.current_tracks(session),
        "counts": totals(store, session),
        "warnings": session.warnings,
    }
