"""A session's latest frame, from memory."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.concurrency import run_in_threadpool

from service.api import openapi
from service.api.admission import Allowance
from service.api.context import Context, Key, Shared
from service.api.requests import Strict
from service.problems import Problem
from service.queue.queues import PROBES
from service.queue.tasks import Task
from service.store.keys import SessionKey

router = APIRouter(tags=["Frames"])

_JPEG_START = b"\xff\xd8\xff"


class SnapshotQuery(Strict):
    tracks: bool = False
    """Whether to draw the frame's tracks on it."""


@router.get(
    "/v1/sessions/{session_id}/snapshot",
    response_class=Response,
    responses=openapi.gives("image/jpeg"),
)
async def read_snapshot(
    context: Shared, key: Key, query: Annotated[SnapshotQuery, Query()]
) -> Response:
    """Gives the latest live frame as JPEG, for a minute after it came."""
    group = f"snapshot:{key.name}"
    with context.admission.place_in(group), Allowance(context.admission) as allowance:
        image, result = await run_in_threadpool(_latest, context, key)
        allowance.grow_to(len(image))
        if query.tracks or not image.startswith(_JPEG_START):
            task = Task.new(
                "snapshot", {"result": result.decode() if query.tracks else None}, image
            )
            image = await context.ask(group, task, PROBES)
    return Response(image, headers={"Cache-Control": "no-store"}, media_type="image/jpeg")


def _latest(context: Context, key: SessionKey) -> tuple[bytes, bytes]:
    """The frame's image file and its result."""
    session = context.store.sessions.read(key)
    if not session.settings["snapshot"]:
        raise Problem(404, "no_snapshot", "This session keeps no frame. Set `snapshot` to true.")
    if kept := context.broker.read_snapshot(key.name):
        task = Task.from_bytes(kept[0])
        if task.arrived >= session.created_at:  # Else a deleted session of this id has left it.
            return task.image, kept[1]
    raise Problem(404, "no_snapshot", "No picture has come in the last minute. Check the camera.")
