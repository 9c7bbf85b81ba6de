"""Following, cancelling and removing video jobs, and watching their videos."""

import asyncio
import re
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.requests import ClientDisconnect

from service.api import openapi, responses
from service.api.context import LONG_LIVED, Context, Key, Owner, Shared
from service.api.requests import NumberedPageQuery, RenderQuery, Strict
from service.api.responses import json_response, page_response
from service.problems import Problem
from service.queue.queues import RENDERS
from service.queue.sender import NO_WORKER_SECONDS, no_worker
from service.settings import MIB
from service.store.jobs import Job
from service.store.variants import Variant

router = APIRouter(tags=["Videos"])

_POLL_SECONDS = 0.1
_RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")


class RemovalQuery(Strict):
    remove: bool = False
    """Remove the job with its video and results, whatever its status."""


def job_view(job: Job) -> dict[str, Any]:
    info = job.info or {}
    estimate = max(info["frames"], job.frames_done) if info else None
    return {
        "id": job.id,
        "session_id": job.session_id,
        "status": job.status,
        "frames_done": job.frames_done,
        "frames_total": job.frames_done if job.status == "done" else estimate,
        "frames_skipped": job.frames_skipped,
        "first_frame": job.first_frame,
        "start_time": job.start_time,
        **{name: info.get(name) for name in ("width", "height", "fps")},
        "pixel_aspect": info.get("pixel_aspect", 1.0) if info else None,
        "error": job.error,
        "warnings": job.warnings,
        "created_at": job.created_at,
    }


@router.get("/v1/sessions/{session_id}/jobs", response_model=responses.Page[responses.Job])
def list_jobs(context: Shared, key: Key, query: Annotated[NumberedPageQuery, Query()]) -> Response:
    """Lists a session's jobs in the order in which they were accepted."""
    context.store.sessions.read(key)
    page = context.store.jobs.page(key, query.cursor, query.limit + 1)
    return page_response([job_view(job) for _, job in page], [at for at, _ in page], query.limit)


@router.get("/v1/jobs/{job_id}", response_model=responses.Job)
def read_job(context: Shared, owner: Owner, job_id: str) -> Response:
    """Gives a job's status and progress."""
    return json_response(job_view(context.store.jobs.read(owner, job_id)))


@router.post("/v1/jobs/{job_id}/cancel", response_model=responses.Job)
def cancel_job(context: Shared, owner: Owner, job_id: str) -> Response:
    """Cancels a pending job, whose results so far stay. Any other job stays as it is."""
    context.store.jobs.stop(context.store.jobs.read(owner, job_id).id, "cancelled")
    return read_job(context, owner, job_id)


@router.delete("/v1/jobs/{job_id}", status_code=204)
def delete_job(
    context: Shared, owner: Owner, job_id: str, query: Annotated[RemovalQuery, Query()]
) -> None:
    """Cancels a pending job, whose results so far stay. Removes a done or failed one.

    A cancelled job stays, so that a repeated request changes nothing, unless `remove` is true.
    """
    job = context.store.jobs.read(owner, job_id)
    if query.remove or job.status in ("done", "failed"):
        context.store.jobs.remove(job)
    elif job.is_pending:
        context.store.jobs.stop(job.id, "cancelled")


@router.get(
    "/v1/jobs/{job_id}/video",
    dependencies=LONG_LIVED,
    response_class=Response,
    responses=openapi.gives("video/mp4")
    | {202: {"description": "Not ready yet"}, 206: {"description": "The `Range` asked for"}},
)
async def read_video(
    request: Request,
    context: Shared,
    owner: Owner,
    job_id: str,
    query: Annotated[RenderQuery, Query()],
) -> Response:
    """Gives a finished job's video as H.264, with its tracks drawn on it.

    The first request waits while a worker makes it.
    """
    variant = Variant(query.tracks, query.track, query.first, query.last).name
    staffed_at = time.monotonic()
    while True:
        render, workers = await run_in_threadpool(_find_or_order, context, owner, job_id, variant)
        if render:
            return _send_range(
                context, render["file"], render["size"], request.headers.get("range")
            )
        if not query.wait:
            return Response(status_code=202, headers={"Retry-After": "1"})
        if workers:
            staffed_at = time.monotonic()
        if context.draining or time.monotonic() > staffed_at + NO_WORKER_SECONDS:
            raise no_worker()
        if await request.is_disconnected():
            raise ClientDisconnect
        await asyncio.sleep(_POLL_SECONDS)


def _find_or_order(
    context: Context, owner: str, job_id: str, variant: str
) -> tuple[dict[str, Any] | None, int]:
    """The rendered file, or else the number of workers that could make it."""
    job = context.store.jobs.read(owner, job_id)
    if job.is_pending:
        raise Problem(409, "job_pending", "The job has not finished. Ask again when it has.")
    if not job.frames_done:
        raise Problem(409, "no_frames", "The job tracked no frame, so it has no video.")
    if (render := job.renders.get(variant)) is None:
        context.broker.submit(RENDERS, job.session_key.name, f"{job.id}.{variant}")
        return None, context.broker.count_workers(RENDERS)
    if "file" in render:
        return render, 0
    # A failure is reported once, so that the next request tries again.
    context.store.jobs.change(
        job.id,
        lambda now: replace(now, renders={k: v for k, v in now.renders.items() if k != variant}),
    )
    raise Problem.from_fields(render)


def _send_range(context: Context, name: str, size: int, wanted: str | None) -> Response:
    """Browsers seek in a video by asking for a range of its bytes."""
    start, end, status, headers = 0, size, 200, {"Accept-Ranges": "bytes"}
    if (match := _RANGE.fullmatch(wanted or "")) and any(match.groups()):
        first, last = match.groups()
        start = int(first) if first else max(size - int(last), 0)
        end = min(int(last) + 1, size) if first and last else size
        if start >= end:
            return Response(status_code=416, headers={"Content-Range": f"bytes */{size}"})
        status, headers["Content-Range"] = 206, f"bytes {start}-{end - 1}/{size}"
    headers["Content-Length"] = str(end - start)

    def pieces() -> Iterator[bytes]:
        with context.store.files.open(name) as file:
            file.seek(start)
            for at in range(start, end, MIB):
                yield file.read(min(MIB, end - at))

    return StreamingResponse(pieces(), status, headers, "video/mp4")
