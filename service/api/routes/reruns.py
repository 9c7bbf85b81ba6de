"""Tracking a stored video again, in a new session."""

import secrets
import shutil
from dataclasses import replace
from typing import Any, Self

import numpy as np
import orjson
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field, model_validator
from xxhash import xxh3_64_hexdigest, xxh3_128_hexdigest

from service.api import openapi, responses
from service.api.bodies import read_json
from service.api.context import LONG_LIVED, Context, Owner, Shared, idempotency_key_of
from service.api.requests import Number, SessionId, Sized, Strict, Text, VideoObjectIn
from service.api.responses import json_response
from service.api.routes.jobs import job_view
from service.api.routes.sessions import check_networks
from service.api.routes.uploads import accept_job, reserved_folder
from service.clips.earlier import ROW, Rows, rows_of
from service.clips.mending import Mending
from service.formats.exports import decode_result
from service.problems import Problem, idempotency_conflict
from service.session_settings import SessionSettings
from service.settings import MIB
from service.store import Store
from service.store.jobs import Job, detections_in, earlier_run_in, job_id_for, placed, video_in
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
    openapi_extra=openapi.takes(
        openapi.as_json(RerunIn, {"settings": {"detector": "motion"}}), openapi.IDEMPOTENCY_KEY
    ),
)
async def rerun_job(request: Request, context: Shared, owner: Owner, job_id: str) -> Response:
    """Tracks a job's video again in a new session, with changed settings, objects and edits."""
    store, wanted = context.store, await read_json(request, RerunIn)
    earlier = await run_in_threadpool(store.jobs.read, owner, job_id)
    idempotency_key = idempotency_key_of(request)
    seed = f"{earlier.id} {idempotency_key or secrets.token_hex()}"
    key = SessionKey(owner, wanted.id or xxh3_64_hexdigest(seed.encode()))
    digest = xxh3_128_hexdigest(f"{earlier.id} {wanted.model_dump_json()}".encode())
    job = await run_in_threadpool(_find_repeated, store, key, seed)
    if job is None:
        source = await run_in_threadpool(store.sessions.read, earlier.session_key)
        settings = SessionSettings.model_validate(source.settings | wanted.settings)
        check_networks(settings)
        mending = await run_in_threadpool(_mend, store, earlier, wanted)
        values = settings.model_dump(mode="json")
        session, is_new = await run_in_threadpool(store.sessions.create, key, values)
        # An attempt that broke off has left its session, still unused.
        is_unused = not session.jobs_made and session.last_frame is None
        if not (is_new or (idempotency_key and is_unused and session.settings == values)):
            detail = f"The session {key.id!r} exists. Choose another id."
            raise Problem(409, "session_exists", detail)
        job = _new_job(session, seed, digest, earlier, mending)
        try:
            async with reserved_folder(context, key.shard, job.folder):
                await run_in_threadpool(_copy_files, store, earlier, job, mending.rows)
                job = await run_in_threadpool(_accept, context, source, session, earlier, job)
        except Exception:
            if is_new and not await run_in_threadpool(store.jobs.find, job.id):
                await run_in_threadpool(store.sessions.delete, key)
            raise
    if job.digest != digest:
        raise idempotency_conflict()
    return json_response(job_view(job), 202, f"/v1/jobs/{job.id}")


def _find_repeated(store: Store, key: SessionKey, seed: str) -> Job | None:
    session = store.sessions.find(key)
    stored = store.jobs.find(job_id_for(key, session.incarnation, seed)) if session else None
    return stored.job if stored else None


def _new_job(session: Session, seed: str, digest: str, earlier: Job, mending: Mending) -> Job:
    key = session.key
    return Job(
        job_id_for(key, session.incarnation, seed),
        key.owner,
        key.id,
        f"{session.incarnation}/{secrets.token_hex(8)}",
        digest,
        mending.objects,
        width=None,
        height=None,
        start_time=earlier.start_time,
        has_detections=earlier.has_detections,
        info=earlier.info,
        edits=mending.edits,
        ids_kept=[],
    )


def _copy_files(store: Store, earlier: Job, job: Job, rows: Rows) -> None:
    """The new job gets its own files, so that either session can be deleted."""
    files = store.files
    with files.open(video_in(earlier.folder)) as video, files.create(video_in(job.folder)) as copy:
        shutil.copyfileobj(video, copy, MIB)
    files.write(earlier_run_in(job.folder), rows.tobytes())


def _accept(context: Context, source: Session, session: Session, earlier: Job, job: Job) -> Job:
    store = context.store
    if session.settings["remember"]:
        job = replace(job, people=_carry_people(store, source, session))
    detections = store.files.read(detections_in(earlier.folder)) if job.has_detections else b""
    return accept_job(context, session, job, detections)


def _carry_people(store: Store, source: Session, session: Session) -> dict[str, int]:
    """The person of each track that `source` remembers. Their names go to `session` too."""
    with store.sites.reading(source.key.owner, lambda member: member.key == source.key) as site:
        visits = [visit for rows, kept in site.values() for visit in rows[kept]]
    people = {str(one["track_id"]): int(one["person"]) for one in visits if one["person"]}
    for person, naming in store.visits.names([source.key], set(people.values())).items():
        store.visits.name(session.key, person, orjson.loads(naming)[1])
    return people


def _mend(store: Store, earlier: Job, wanted: RerunIn) -> Mending:
    if earlier.info is None:
        raise Problem(409, "no_frames", "The job has not read its video, so it cannot be rerun.")
    size = earlier.info["width"], earlier.info["height"]
    mending = Mending(_rows(store, earlier, wanted.keep_objects))
    if wanted.keep_objects:
        mending.objects += [given | {"id": None} for given in earlier.placed_objects()]
        mending.edits += earlier.edits
    added = [one.model_dump() for one in wanted.objects]
    for given in placed(added, (wanted.width or size[0], wanted.height or size[1]), size):
        check_box(Box(**given["box"]), *size)
        if given["id"] is None:
            mending.objects.append(given)
        else:
            _check_track(store, earlier, given["id"], given["frame"])
            mending.correct(given)
    for edit in wanted.edits:
        _check_track(store, earlier, edit.id, edit.frame)
        if edit.label is not None:
            mending.relabel(edit.id, edit.frame, edit.label)
        if edit.end:
            mending.end(edit.id, edit.frame)
    return mending


def _rows(store: Store, job: Job, keep_ended: bool) -> Rows:
    """Where a job's tracks were, and with `keep_ended` those that its edits kept out."""
    is_rerun = keep_ended and job.ids_kept is not None
    older = np.frombuffer(store.files.read(earlier_run_in(job.folder)) if is_rerun else b"", ROW)
    results = (line for _, line in store.jobs.results(job, 0, job.frames_done))
    return rows_of(results, older[older["ended"]])


def _check_track(store: Store, job: Job, track_id: int, frame: int) -> None:
    results = (decode_result(line) for _, line in store.jobs.results(job, frame - 1, frame))
    if all(track.id != track_id for result in results for track in result.tracks):
        detail = f"The result has no track {track_id} in frame {frame}."
        raise Problem(404, "track_not_found", detail)
