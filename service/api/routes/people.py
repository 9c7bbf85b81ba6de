"""The people that a key's sessions remember, and the pictures of tracks and events."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
import orjson
from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from service.api import openapi
from service.api.bodies import read_json
from service.api.context import Key, Owner, Shared
from service.api.requests import LAST_NUMBER, NumberedPageQuery, Strict, Text, TokenQuery
from service.api.responses import Open, Page, json_response, page_response
from service.problems import Problem
from service.queue.tasks import Task
from service.store import Store
from service.store.keys import SessionKey
from service.store.sessions import Session
from tracker_core.people import NO_PERSON, Visits

router = APIRouter(tags=["People"])

Id = Annotated[int, Path(ge=0, le=LAST_NUMBER, examples=[1])]


class PeopleQuery(NumberedPageQuery):
    site: Text | None = None
    """Only the visits to this site. Left out, those of all your sessions."""


class PersonPatch(Strict):
    name: Text | None


class Visit(Open):
    session_id: str
    track_id: int
    first_timestamp: float
    last_timestamp: float


class Person(Open):
    id: int
    name: str | None
    visits: list[Visit]
    """Those that are still remembered, earliest first."""


def visit_view(key: SessionKey, visit: np.void) -> dict[str, Any]:
    fields = "track_id", "first_timestamp", "last_timestamp"
    return {"session_id": key.id, **{name: visit[name].item() for name in fields}}


@router.get("/v1/people", response_model=Page[Person])
def list_people(context: Shared, owner: Owner, query: Annotated[PeopleQuery, Query()]) -> Response:
    """Lists the people who are remembered, in the order of their ids."""
    store = context.store
    with store.sites.reading(owner, lambda member: query.site in (None, member.site)) as site:
        everyone = [rows["person"][chosen] for rows, chosen in site.values()]
        ids = np.unique(np.concatenate([[NO_PERSON], *everyone]))
        page = ids[ids > query.cursor][: query.limit + 1].tolist()
        return page_response(_people(store, site, page), page, query.limit)


@router.get("/v1/people/{person_id}", response_model=Person)
def read_person(context: Shared, owner: Owner, person_id: Id) -> Response:
    """Gives a person's name and visits."""
    return json_response(_person(context.store, owner, person_id))


@router.patch(
    "/v1/people/{person_id}",
    response_model=Person,
    openapi_extra=openapi.takes(openapi.as_json(PersonPatch, {"name": "Courier"})),
)
async def name_person(request: Request, context: Shared, owner: Owner, person_id: Id) -> Response:
    """Names a person, for as long as they are remembered."""
    patch, store = await read_json(request, PersonPatch), context.store
    person = await run_in_threadpool(_person, store, owner, person_id)
    for key in _sessions_of(owner, person):
        await run_in_threadpool(store.visits.name, key, person_id, patch.name)
    return json_response(person | {"name": patch.name})


@router.delete("/v1/people/{person_id}", status_code=204)
async def forget_person(context: Shared, owner: Owner, person_id: Id) -> None:
    """Erases a person's name, signatures and pictures in all sessions. Tracks and counts stay."""
    found = [await run_in_threadpool(_person, context.store, owner, person_id)]
    while found:  # A camera may have recognised them meanwhile.
        for key in _sessions_of(owner, found[0]):
            try:
                await context.edit(key, Task.new("forget_person", {"person": person_id}))
            except Problem as problem:
                if problem.code != "session_not_found":
                    raise
        found = await run_in_threadpool(_find, context.store, owner, person_id)


@router.get(
    "/v1/sessions/{session_id}/tracks/{track_id}/picture",
    response_class=Response,
    responses=openapi.gives("image/jpeg"),
)
def read_track_picture(
    context: Shared, key: Key, track_id: Id, _: Annotated[TokenQuery, Query()]
) -> Response:
    """Gives a track's clearest view, under `remember`."""
    session = context.store.sessions.read(key)
    return _picture(session, context.store.visits.track_picture(session, track_id), "track")


@router.get(
    "/v1/sessions/{session_id}/events/{event_id}/picture",
    response_class=Response,
    responses=openapi.gives("image/jpeg"),
)
def read_event_picture(
    context: Shared, key: Key, event_id: Id, _: Annotated[TokenQuery, Query()]
) -> Response:
    """Gives the frame of a line's or a zone's event with the track's box, under `remember`."""
    session = context.store.sessions.read(key)
    return _picture(session, context.store.visits.event_picture(session, event_id), "event")


def not_remembered(session: Session, code: str, what: str) -> Problem:
    cause = "It has expired, was erased, or was never made."
    cure = "This session keeps none: set `remember`."
    return Problem(404, code, f"{what} {cause if session.settings['remember'] else cure}")


def _picture(session: Session, jpeg: bytes | None, subject: str) -> Response:
    if jpeg is None:
        raise not_remembered(session, "no_picture", f"There is no picture of this {subject}.")
    return Response(jpeg, headers={"Cache-Control": "no-store"}, media_type="image/jpeg")


def _find(store: Store, owner: str, person_id: int) -> list[dict[str, Any]]:
    with store.sites.reading(owner) as site:
        return _people(store, site, [person_id]) if person_id != NO_PERSON else []


def _person(store: Store, owner: str, person_id: int) -> dict[str, Any]:
    if not (found := _find(store, owner, person_id)):
        detail = f"No person {person_id} is remembered. GET /v1/people lists those who are."
        raise Problem(404, "person_not_found", detail)
    return found[0]


def _sessions_of(owner: str, person: Mapping[str, Any]) -> set[SessionKey]:
    return {SessionKey(owner, visit["session_id"]) for visit in person["visits"]}


def _people(
    store: Store, site: Mapping[SessionKey, Visits], ids: list[int]
) -> list[dict[str, Any]]:
    visits = defaultdict(list)
    for key, (rows, chosen) in site.items():
        for visit in rows[chosen & np.isin(rows["person"], ids)]:
            visits[int(visit["person"])].append(visit_view(key, visit))
    namings = store.visits.names(site, ids)
    return [
        {
            "id": person,
            "name": orjson.loads(namings[person])[1] if person in namings else None,
            "visits": sorted(visits[person], key=lambda one: one["first_timestamp"]),
        }
        for person in ids
        if person in visits
    ]
