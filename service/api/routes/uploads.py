"""Videos coming in, streamed to the media store."""

import secrets
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from threading import Lock
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import contextmanager_in_threadpool, run_in_threadpool
from xxhash import xxh3_128

from service.api import openapi, responses
from service.api.admission import Allowance
from service.api.bodies import MOST_JSON_BYTES, RAW, as_utf8, parse_json, stream_parts, too_large
from service.api.context import LONG_LIVED, Context, Key, Shared, idempotency_key_of
from service.api.requests import VideoMeta, VideoObjectIn, VideoQuery, either
from service.api.responses import json_response
from service.api.routes.jobs import job_view
from service.formats.detections import read_detections
from service.problems import (
    REDIS_ERRORS,
    Problem,
    idempotency_conflict,
    too_many_detections,
    too_many_objects,
)
from service.queue.queues import JOBS, PROBES
from service.queue.tasks import Task
from service.settings import MIB
from service.store.jobs import Job, detections_in, job_id_for, video_in
from service.store.keys import SHARDS, Shard
from service.store.sessions import Session
from tracker_core import Box, check_box

router = APIRouter(tags=["Videos"], dependencies=LONG_LIVED)

_WRITE_BYTES = MIB
_parsing = Lock()  # Parsed detections take several times their file's memory: one file at a time.


@router.post(
    "/v1/sessions/{session_id}/videos",
    status_code=202,
    response_model=responses.Job,
    openapi_extra=openapi.takes(
        openapi.as_file()
        | openapi.as_form(
            video=openapi.FILE, meta=openapi.reference(VideoMeta), detections=openapi.FILE
        ),
        openapi.IDEMPOTENCY_KEY,
    ),
)
async def upload_video(
    request: Request, context: Shared, key: Key, query: Annotated[VideoQuery, Query()]
) -> Response:
    """Starts a job that tracks a video, after the session's earlier jobs.

    Send the file as the body, or a form with `video`, `meta` and `detections` (MOTChallenge).
    """
    store = context.store
    session = await run_in_threadpool(store.sessions.read, key)
    job_id = job_id_for(key, session.incarnation, idempotency_key_of(request))
    if await run_in_threadpool(store.jobs.find, job_id) is None:
        await run_in_threadpool(store.jobs.check_room, key)
    folder = f"{session.incarnation}/{secrets.token_hex(8)}"
    async with _unless_deleted(context, session), reserved_folder(context, key.shard, folder):
        with Allowance(context.admission) as allowance:
            names = "video", "meta", "detections"
            digest, parts = await _receive(request, context, folder, names, allowance)
            meta = parse_json(as_utf8(parts.get("meta", b"")), VideoMeta, context.settings)
            meta.objects += [VideoObjectIn(box=box, label=query.label) for box in query.box]
            meta.start_time = either("start_time", query.start_time, meta.start_time)
            detections = parts.get("detections", b"")
            digest.update(meta.model_dump_json().encode() + detections)
            if earlier := await run_in_threadpool(store.jobs.find, job_id):
                job = earlier.job
            else:
                job = Job(
                    job_id,
                    key.owner,
                    key.id,
                    folder,
                    digest.hexdigest(),
                    **meta.model_dump(),
                    has_detections="detections" in parts,
                    info=await _probe(context, folder),
                )
                job = await run_in_threadpool(accept_job, context, session, job, detections)
    if job.digest != digest.hexdigest():
        raise idempotency_conflict()
    return json_response(job_view(job), 202, f"/v1/jobs/{job.id}")


@router.post(
    "/v1/previews",
    response_class=Response,
    responses=openapi.gives("image/jpeg"),
    openapi_extra=openapi.takes(openapi.as_file()),
)
async def preview_video(request: Request, context: Shared) -> Response:
    """Gives a video's first picture, to draw boxes on. The video is not kept."""
    folder = f"preview-{secrets.token_hex(8)}"
    async with reserved_folder(context, SHARDS[0], folder):
        await _receive(request, context, folder, ("video",), Allowance(context.admission))
        picture = await context.ask(folder, Task.new("preview", {"file": video_in(folder)}), PROBES)
    return Response(picture, media_type="image/jpeg")


@asynccontextmanager
async def _unless_deleted(context: Context, session: Session) -> AsyncIterator[None]:
    """Deleting a session takes its files away mid-upload, so that is the cause to report."""
    try:
        yield
    except OSError, Problem:
        await run_in_threadpool(context.store.sessions.check_exists, session)
        raise


@asynccontextmanager
async def reserved_folder(context: Context, shard: Shard, folder: str) -> AsyncIterator[None]:
    """A folder that is gone afterwards, unless a job has taken it."""
    await run_in_threadpool(context.store.files.reserve, shard, folder)
    try:
        yield
    finally:
        with suppress(OSError, *REDIS_ERRORS):
            await run_in_threadpool(context.store.files.release, shard, folder)


async def _receive(
    request: Request, context: Context, folder: str, names: Collection[str], allowance: Allowance
) -> tuple[xxh3_128, dict[str, bytes]]:
    """Store the video, and return its digest with the other parts."""
    settings, digest, unwritten = context.settings, xxh3_128(), bytearray()
    limits = {"meta": MOST_JSON_BYTES, "detections": settings.max_detections_bytes}
    parts: dict[str, bytearray] = {}
    async with contextmanager_in_threadpool(context.store.files.create(video_in(folder))) as file:
        async for name, piece in stream_parts(request, names, settings.max_video_bytes, allowance):
            if name in (RAW, "video"):
                digest.update(piece)
                unwritten += piece
                if len(unwritten) >= _WRITE_BYTES:
                    await run_in_threadpool(file.write, unwritten)
                    unwritten = bytearray()
                continue
            parts.setdefault(name, bytearray()).extend(piece)
            if len(parts[name]) > limits[name]:
                raise too_large(f"The part `{name}`", limits[name])
            allowance.grow_to(sum(map(len, parts.values())))
        await run_in_threadpool(file.write, unwritten)
    return digest, {name: bytes(data) for name, data in parts.items()}


async def _probe(context: Context, folder: str) -> dict[str, Any] | None:
    """Have a worker check the video. If none can now, the job will: the upload is not wasted."""
    try:
        return dict(
            orjson.loads(
                await context.ask(folder, Task.new("probe", {"file": video_in(folder)}), PROBES)
            )
        )
    except Problem as problem:
        if problem.status == 503:
            return None
        raise


def accept_job(context: Context, session: Session, job: Job, detections: bytes) -> Job:
    store, settings, key = context.store, context.settings, session.key
    # In this order, a job that ends between the two reads is seen by one of them.
    has_jobs, latest = store.jobs.count_pending(key), store.sessions.read(key)
    tracks = store.results.current_tracks(latest)
    has_targets = job.objects or job.has_detections or latest.settings["detector"] or tracks
    if not (has_targets or has_jobs):
        raise Problem(
            422,
            "nothing_to_track",
            "There is nothing to track. Give boxes or a detections file, "
            'or set the session\'s detector to "motion".',
        )
    if job.objects and len(job.objects) + len(tracks) > settings.max_objects:
        raise too_many_objects(settings.max_objects)
    if job.info:
        for given in job.objects:
            size = job.width or job.info["width"], job.height or job.info["height"]
            check_box(Box(**given["box"]), *size)
    if job.has_detections:
        with _parsing:
            most = max(map(len, read_detections(detections).values()), default=0)
        if most > settings.max_detections:
            raise too_many_detections(settings.max_detections)
        store.files.write(detections_in(job.folder), detections)
    job = store.jobs.create(job, store.sessions, session.incarnation)
    with suppress(*REDIS_ERRORS):  # The job is safe, and the sweep will queue it.
        context.broker.submit(JOBS, key.name, job.id)
    return job
