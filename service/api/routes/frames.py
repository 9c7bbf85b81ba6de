"""Live frames, over HTTP and over a WebSocket."""

import time
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import APIRouter, Query, Request, Response, WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool

from service.api import openapi
from service.api.admission import Allowance
from service.api.bodies import RAW, is_json, parse_json, read_parts
from service.api.context import (
    LONG_LIVED,
    Context,
    Key,
    Shared,
    context_of,
    idempotency_key_of,
    session_key_of,
)
from service.api.gate import measure
from service.api.requests import (
    DetectionIn,
    FrameJson,
    FrameMessage,
    FrameMeta,
    FrameQuery,
    ObjectIn,
    TokenQuery,
    either,
)
from service.api.responses import json_response
from service.problems import Problem, as_problem, too_many_detections, too_many_objects
from service.queue.tasks import Task
from service.settings import ServiceSettings
from service.store.keys import SessionKey
from tracker_core import FrameResult

router = APIRouter(tags=["Frames"])

_NO_META, _NO_QUERY = FrameMeta(), FrameQuery()
_EXAMPLE = {
    "detections": [{"box": {"x": 40, "y": 60, "width": 30, "height": 80}, "score": 0.9}],
    "width": 1280,
    "height": 720,
}


@router.post(
    "/v1/sessions/{session_id}/frames",
    response_model=FrameResult,
    openapi_extra=openapi.takes(
        openapi.as_file()
        | openapi.as_form(image=openapi.FILE, meta=openapi.reference(FrameMeta))
        | openapi.as_json(FrameJson, _EXAMPLE),
        openapi.SESSION_ID,
        *openapi.query_parameters(FrameQuery),
        openapi.IDEMPOTENCY_KEY,
    ),
)
async def track_frame(request: Request) -> Response:
    """Tracks one frame: an image file, a form with `image` and `meta`, or JSON.

    Sending a recent frame again, with the same content and the same `frame` or `Idempotency-Key`,
    returns the stored result and changes nothing.
    """
    # FastAPI's own reading of parameters would cost more than the rest of this route.
    context, key = context_of(request), session_key_of(request)
    settings = context.settings
    with Allowance(context.admission) as allowance:
        query = _read_query(request)
        parts = await read_parts(request, ("image", "meta"), settings.max_frame_bytes, allowance)
        meta, image = _NO_META, parts.get(RAW, parts.get("image"))
        if RAW in parts and is_json(parts[RAW]):
            meta = parse_json(parts[RAW], FrameJson, settings)
            image = meta.image
        elif "meta" in parts:
            meta = parse_json(parts["meta"], FrameMeta, settings)
        task = _frame_task(meta, query, image, idempotency_key_of(request), settings)
        return json_response(await context.edit(key, task))


@router.websocket("/v1/sessions/{session_id}/stream", dependencies=LONG_LIVED)
async def stream_frames(
    socket: WebSocket, context: Shared, key: Key, _: Annotated[TokenQuery, Query()]
) -> None:
    """A message is read only once the last has been answered, which holds a fast sender back."""
    await run_in_threadpool(context.store.sessions.read, key)
    await socket.accept()
    with suppress(WebSocketDisconnect):
        while (message := await socket.receive())["type"] == "websocket.receive":
            started, status = time.perf_counter(), 200
            try:
                data = message.get("bytes") or (message.get("text") or "").encode()
                reply = await _answer(context, key, data, is_text=message.get("text") is not None)
            except Exception as error:
                problem = as_problem(error)
                reply, status = problem.to_json(), problem.status
            measure("stream_frame", status, time.perf_counter() - started)
            await socket.send_text(reply.decode())


async def _answer(context: Context, key: SessionKey, data: bytes, is_text: bool) -> bytes:
    with Allowance(context.admission) as allowance:
        allowance.grow_to(len(data))
        if is_text:
            text, image = data, b""
        elif is_json(data):
            text, _, image = data.partition(b"\n")
        else:
            text, image = b"", data
        meta = parse_json(text, FrameMessage, context.settings)
        picture = image or meta.image
        task = _frame_task(meta, _NO_QUERY, picture, meta.idempotency_key, context.settings)
        return await context.edit(key, task)


def _read_query(request: Request) -> FrameQuery:
    pairs = parse_qsl(request.scope["query_string"].decode("latin-1"), keep_blank_values=True)
    fields: dict[str, Any] = dict(pairs)
    fields["box"] = [value for name, value in pairs if name == "box"]
    return FrameQuery.model_validate(fields)


def _frame_task(
    meta: FrameMeta,
    query: FrameQuery,
    image: bytes | None,
    idempotency_key: str | None,
    settings: ServiceSettings,
) -> Task:
    if image == b"" or (image is None and meta.detections is None and meta.width is None):
        detail = (
            "The frame is empty. Send an image file, or JSON with detections, width and height."
        )
        raise Problem(422, "invalid_image", detail)
    objects = meta.objects + [ObjectIn(box=box, label=query.label) for box in query.box]
    if len(objects) > settings.max_objects:
        raise too_many_objects(settings.max_objects)
    if len(meta.detections or ()) > settings.max_detections:
        raise too_many_detections(settings.max_detections)
    content = {
        "timestamp": either("timestamp", query.timestamp, meta.timestamp),
        "size": meta.width and (meta.width, meta.height),
        "objects": [given.model_dump() for given in objects],
        "detections": None if meta.detections is None else list(map(_as_row, meta.detections)),
    }
    if meta.detections_frame is not None:  # Other frames keep the digests that are stored.
        content["detections_frame"] = meta.detections_frame
    frame = either("frame", query.frame, meta.frame)
    return Task.new("frame", content, image or b"", frame, idempotency_key)


def _as_row(detection: DetectionIn) -> tuple[object, ...]:
    box = detection.box
    return box.x, box.y, box.width, box.height, detection.score, detection.label
