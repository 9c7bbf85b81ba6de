"""Tracking a stored video again, in a new session."""

import secrets
import shutil
from dataclasses import asdict
from typing import Any, Self

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field, model_validator

from service.api import openapi, responses
from service.api.bodies import read_json
from service.api.context import LONG_LIVED, Context, Owner, Shared
from service.api.requests import Number, SessionId, Sized, Strict, Text, VideoObjectIn
from service.api.responses import json_response
from service.api.routes.jobs import job_view
from service.api.routes.sessions import check_networks
from service.api.routes.uploads import accept_job, reserved_folder
from service.formats.exports import decode_result
from service.problems import Problem
from service.session_settings import SessionSettings
from service.settings import MIB
from service.store import Store
from service.store.jobs import Job, detections_in, job_id_for, placed, video_in
from service.store.keys import SessionKey
from service.store.sessions import Session
from tracker_core import Box, check_box

router = APIRouter(tags=["Videos"], dependencies=LONG_LIVED)

_MOST_EDITS = 1000


class TrackEditIn(Strict):
    """A new label for a track of the result, or its end."""

    id: Number
    frame: Number
    """The frame from which it holds. The track must be in it."""
    label: Text | None = None
    end: bool = False

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if self.label is None and not self.end:
            raise ValueError("give a `label`, or `end`")
        return self


class RerunIn(Sized):
    """What is to differ from the earlier run. All else stays."""

    id: SessionId | None = None
    """The name of the new session. Left out, one is made up."""
    settings: dict[str, Any] = Field(default_factory=dict)
    """Session settings, each of which replaces the earlier session's whole."""
    objects: list[VideoObjectIn] = Field(default=[], max_length=_MOST_EDITS)
    """Boxes to add. One with the `id` of a track of the result corrects that track."""
    edits: list[TrackEditIn] = Field(default=[], max_length=_MOST_EDITS)
    keep_objects: bool = True
    """False leaves out the earlier run's objects and edits."""


@router.post(
    "/v1/jobs/{job_id}/rerun",
    status_code=202,
    response_model=responses.Job,
    openapi_extra=openapi.takes(openapi.as_json(RerunIn, {"settings": {"detector": "motion"}})),
)
async def rerun_job(request: Request, context: Shared, owner: Owner, job_id: str) -> Response:
    """Tracks a job's video again in a new session, with changed settings, objects and edits."""
    store, wanted = context.store, await read_json(request, RerunIn)
    earlier = await run_in_threadpool(store.jobs.read, owner, job_id)
    source = await run_in_threadpool(store.sessions.read, earlier.session_key)
    settings = SessionSettings.model_validate(source.settings | wanted.settings)
    check_networks(settings)
    objects, edits = await run_in_threadpool(_inputs, store, earlier, wanted)

    key = SessionKey(owner, wanted.id or secrets.token_hex(8))
    values = settings.model_dump(mode="json")
    session, is_new = await run_in_threadpool(store.sessions.create, key, values)
    if not is_new:
        raise Problem(409, "session_exists", f"The session {key.id!r} exists. Choose another id.")
    job = Job(
        job_id_for(key, session.incarnation, None),
        owner,
        key.id,
        f"{session.incarnation}/{secrets.token_hex(8)}",
        earlier.digest,
        objects,
        width=None,
        height=None,
        start_time=earlier.start_time,
        has_detections=earlier.has_detections,
        info=earlier.info,
        edits=edits,
    )
    try:
        async with reserved_folder(context, key.shard, job.folder):
            job = await run_in_threadpool(_copy_and_accept, context, session, earlier, job)
    except Exception:
        await run_in_threadpool(store.sessions.delete, key)
        raise
    return json_response(job_view(job), 202, f"/v1/jobs/{job.id}")


def _copy_and_accept(context: Context, session: Session, earlier: Job, job: Job) -> Job:
    """The new job gets its own files, so that either session can be deleted."""
    files = context.store.files
    with files.open(video_in(earlier.folder)) as video, files.create(video_in(job.folder)) as copy:
        shutil.copyfileobj(video, copy, MIB)
    detections = files.read(detections_in(earlier.folder)) if job.has_detections else b""
    return accept_job(context, session, job, detections)


def _inputs(
    store: Store, earlier: Job, wanted: RerunIn
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The new job's objects and edits, in the video's pixels."""
    if earlier.info is None:
        raise Problem(409, "no_frames", "The job has not read its video, so it cannot be rerun.")
    size = earlier.info["width"], earlier.info["height"]
    added = [one.model_dump() for one in wanted.objects]
    added = placed(added, (wanted.width or size[0], wanted.height or size[1]), size)
    kept = earlier.placed_objects() if wanted.keep_objects else []
    objects, edits = [], list(earlier.edits) if wanted.keep_objects else []
    for given in kept + added:
        check_box(Box(**given["box"]), *size)
        frame = given["frame"]
        if given["id"] is not None:
            before, track = _last_seen(store, earlier, given["id"], frame)
            if before < frame:
                change = {"box": given["box"], "label": given["label"], "end": False}
                edits.append({"frame": frame, **track, **change})
                continue
        objects.append(given | {"id": None})  # On a track's first frame, a box takes it over.
    for edit in wanted.edits:
        before, track = _last_seen(store, earlier, edit.id, edit.frame)
        change = {"box": None, "label": edit.label, "end": edit.end}
        edits.append({"frame": before + 1, **track, **change})
    return objects, edits


def _last_seen(store: Store, job: Job, track_id: int, frame: int) -> tuple[int, dict[str, Any]]:
    """The frame before `frame` or, if the track starts there, `frame`; and what names it then."""
    for number, line in store.jobs.results(job, max(frame - 1, 0), frame):
        for track in decode_result(line).tracks:
            if track.id == track_id:
                return number, {"track": f"{job.id} {track_id}", "was": asdict(track.box)}
    raise Problem(404, "track_not_found", f"The result has no track {track_id} in frame {frame}.")
