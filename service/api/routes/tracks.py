"""A row for each track, and an operator's edits."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response

from service.api import openapi, responses
from service.api.admission import Allowance
from service.api.bodies import RAW, is_json, parse_json, read_json, read_parts
from service.api.context import Key, Shared, idempotency_key_of
from service.api.requests import (
    LAST_NUMBER,
    NumberedPageQuery,
    ObjectIn,
    TrackJson,
    TrackPatch,
    TrackQuery,
)
from service.api.responses import json_response, page_response
from service.problems import Problem
from service.queue.tasks import Task
from tracker_core import TrackSummary

router = APIRouter(tags=["Tracks"])

TrackId = Annotated[int, Path(ge=0, le=LAST_NUMBER, examples=[1])]
_EXAMPLE = {"box": {"x": 40, "y": 60, "width": 30, "height": 80}, "image": "/9j/4AAQSkZJRg=="}


@router.post(
    "/v1/sessions/{session_id}/tracks",
    status_code=201,
    response_model=responses.NewTrack,
    openapi_extra=openapi.takes(
        openapi.as_file()
        | openapi.as_form(image=openapi.FILE, meta=openapi.reference(ObjectIn))
        | openapi.as_json(TrackJson, _EXAMPLE),
        openapi.IDEMPOTENCY_KEY,
    ),
)
async def add_track(
    request: Request, context: Shared, key: Key, query: Annotated[TrackQuery, Query()]
) -> Response:
    """Starts a track from a box on a picture that may be a little old.

    The track is `occluded` until one of the next frames shows it.
    """
    settings = context.settings
    context.admission.check_room(key.name)
    with Allowance(context.admission) as allowance:
        parts = await read_parts(request, ("image", "meta"), settings.max_frame_bytes, allowance)
        image = parts.get(RAW, parts.get("image", b""))
        in_json = RAW in parts and is_json(image)
        if (in_json or "meta" in parts) == (query.box is not None):
            detail = "Give one box: as ?box=x,y,width,height, or as `box` in the JSON or `meta`."
            raise Problem(422, "invalid_request", detail)
        if query.box is not None:
            target = ObjectIn(box=query.box)
        elif in_json:
            target = parse_json(image, TrackJson, settings)
            image = target.image or b""
        else:
            target = parse_json(parts["meta"], ObjectIn, settings)
        target.label, target.ref = target.label or query.label, target.ref or query.ref
        content = target.model_dump(exclude={"image"})
        task = Task.new("add_track", content, image, idempotency_key=idempotency_key_of(request))
        return json_response(await context.edit(key, task), 201)


@router.get("/v1/sessions/{session_id}/tracks", response_model=responses.TrackPage)
def list_tracks(
    context: Shared, key: Key, query: Annotated[NumberedPageQuery, Query()]
) -> Response:
    """Gives a row for each track, ended ones too, in the order of their ids."""
    session = context.store.sessions.read(key)
    rows = context.store.tracks.page(session, query.cursor, query.limit + 1)
    visits = context.store.visits.find(session, [row["id"] for row in rows if row.get("person")])
    people = {track_id: int(visit["person"]) for track_id, visit in visits.items()}
    for row in rows:  # Its person may have been merged with another, have expired or been erased.
        row["person"] = people.get(row["id"]) or None
    dropped = context.store.tracks.count_dropped(session)
    return page_response(rows, [row["id"] for row in rows], query.limit, dropped=dropped)


@router.patch(
    "/v1/sessions/{session_id}/tracks/{track_id}",
    response_model=TrackSummary,
    openapi_extra=openapi.takes(openapi.as_json(TrackPatch, {"label": "courier"})),
)
async def relabel_track(request: Request, context: Shared, key: Key, track_id: TrackId) -> Response:
    """Changes the label of a current track."""
    patch = await read_json(request, TrackPatch)
    task = Task.new("relabel", {"id": track_id, "label": patch.label})
    return json_response(await context.edit(key, task))


@router.delete("/v1/sessions/{session_id}/tracks/{track_id}", status_code=204)
async def end_track(context: Shared, key: Key, track_id: TrackId) -> None:
    """Ends a track. Its `track_ended` event comes with the next frame."""
    await context.edit(key, Task.new("end_track", {"id": track_id}))
