"""Finding the visits that look like a track, or like a picture."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from service.api import openapi
from service.api.admission import Allowance
from service.api.bodies import RAW, is_json, parse_json, read_parts
from service.api.context import Owner, Shared
from service.api.requests import Base64, BoxIn, BoxText, Number, Seconds, Strict, Text, either
from service.api.responses import Open, json_response
from service.api.routes.people import Visit, not_remembered, visit_view
from service.formats.times import read_time
from service.problems import Problem
from service.queue.queues import PROBES
from service.queue.tasks import Task
from service.store import Store
from service.store.keys import SessionKey
from tracker_core import people

router = APIRouter(tags=["People"])

_USUAL_LIMIT = 20


class _Filters(Strict):
    site: Text | None = None
    """Only the sessions of this site. Left out, all yours."""
    first: Seconds | Text | None = Field(default=None, alias="from")
    """Only visits that last until this timestamp or later: seconds, or an ISO date or time."""
    last: Seconds | Text | None = Field(default=None, alias="to")
    """Only visits that start by this timestamp. A time without an offset is in UTC."""
    limit: Annotated[int, Field(ge=1, le=1000)] | None = None
    """How many visits to give; 20 if left out."""
    label: Text | None = None
    """What the picture shows; `person` if left out."""


class SearchQuery(_Filters):
    box: BoxText | None = None
    """The object in the picture, as `x,y,width,height`, unless the picture is a crop of it."""


class SearchMeta(_Filters):
    box: BoxIn | None = None
    """The object in the picture, unless the picture is a crop of it."""


class SearchJson(SearchMeta):
    """A track, or a picture."""

    session_id: Text | None = None
    track_id: Number | None = None
    image: Base64 | None = None


class Found(Visit):
    person: int | None
    score: float
    """The chance, from 0 to 1, that it shows the same person or object."""


class SearchResult(Open):
    items: list[Found]
    method: Literal["embedding", "hogc"]
    """`hogc` compares colours and outline alone, and is far less sure."""


@router.post(
    "/v1/search",
    response_model=SearchResult,
    openapi_extra=openapi.takes(
        openapi.as_json(SearchJson, {"session_id": "door", "track_id": 1})
        | openapi.as_file()
        | openapi.as_form(image=openapi.FILE, meta=openapi.reference(SearchMeta))
    ),
)
async def search(
    request: Request, context: Shared, owner: Owner, query: Annotated[SearchQuery, Query()]
) -> Response:
    """Ranks the remembered visits of your sessions by their likeness to a track or a picture."""
    settings, store, group = context.settings, context.store, f"search:{owner}"
    with Allowance(context.admission) as allowance:
        parts = await read_parts(request, ("image", "meta"), settings.max_frame_bytes, allowance)
        image, fields = parts.get(RAW, parts.get("image", b"")), parts.get("meta", b"")
        if RAW in parts and is_json(image):
            image, fields = b"", image
        asked = parse_json(fields, SearchJson, settings)
        for name, value in query:
            setattr(asked, name, either(name, value, getattr(asked, name)))
        image, track = image or asked.image or b"", (asked.session_id, asked.track_id)
        if track.count(None) != (2 if image else 0):
            detail = "Give either `session_id` and `track_id`, or a picture."
            raise Problem(422, "invalid_request", detail)
        if image:
            content = {"box": asked.box and asked.box.model_dump(), "label": asked.label}
            with context.admission.place_in(group):
                reply = await context.ask(group, Task.new("signature", content, image), PROBES)
            wanted = np.frombuffer(reply, people.VISIT)[0]
        else:
            wanted = await run_in_threadpool(_signature_of_track, store, owner, asked)
    return json_response(await run_in_threadpool(_rank, store, owner, wanted, asked))


def _signature_of_track(store: Store, owner: str, asked: SearchJson) -> np.void:
    session, track_id = (
        store.sessions.read(SessionKey(owner, asked.session_id or "")),
        asked.track_id,
    )
    visit = store.visits.find(session, [track_id or 0]).get(track_id or 0)
    if visit is None or not visit["scale"]:
        raise not_remembered(session, "no_signature", f"Track {track_id} has no signature.")
    return visit


def _rank(store: Store, owner: str, wanted: np.void, asked: SearchJson) -> dict[str, Any]:
    first = -math.inf if asked.first is None else read_time(str(asked.first), None)
    last = math.inf if asked.last is None else read_time(str(asked.last), None, day_ends=True)
    if first > last:
        raise Problem(422, "invalid_request", "`from` is after `to`.")
    kind, candidates = int(wanted["kind"]), []
    with store.sites.reading(owner, lambda member: asked.site in (None, member.site)) as site:
        for key, visits in site.items():
            rows = visits.rows
            fits = (rows["last_timestamp"] >= first) & (rows["first_timestamp"] <= last)
            if key.id == asked.session_id:
                fits &= rows["track_id"] != asked.track_id
            candidates.append(visits.where(fits & (rows["kind"] == kind)))
        matches = people.rank(wanted, candidates, asked.limit or _USUAL_LIMIT)
        keys, is_embedding = list(site), kind == people.EMBEDDING
        visited = sum(int(visits.chosen.sum()) for visits in candidates)
        objects = people.count_people(candidates) if is_embedding else visited
    items = [
        visit_view(keys[session], visit)
        | {"person": int(visit["person"]) or None, "score": people.score(cosine, kind, objects)}
        for session, visit, cosine in matches
    ]
    return {"items": items, "method": "embedding" if is_embedding else "hogc"}
