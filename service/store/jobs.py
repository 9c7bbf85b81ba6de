"""Video jobs: their records in Redis, and their files in the media store."""

import hashlib
import re
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

import orjson

from service.store.compression import compress, decompress
from service.store.connection import Database
from service.store.files import Files
from service.store.keys import SHARDS, SessionKey, Shard
from service.store.records import FORMAT, JOB
from service.store.sessions import Session, Sessions, session_not_found
from service.store.transaction import Conflict, Transaction
from service.store_errors import BusyError, NotFoundError

JobStatus = Literal["queued", "running", "done", "failed", "cancelled"]
_JOB_ID = re.compile(r"[01][0-9a-f]{31}")
_PAGE = 500
_PROBED_JOBS = 8
_CHUNK_SUFFIX = ".jsonl.zst"
"""Format 1 wrote plain `.jsonl`."""


class Failure(Protocol):
    """Why a job failed, or what it waits for."""

    code: str
    detail: str


@dataclass(frozen=True)
class Job:
    """A job's record, stored as JSON. Its id starts with the number of its shard."""

    id: str
    owner: str
    session_id: str
    folder: str
    digest: str
    """Of the upload, to tell a repeat from another use of its `Idempotency-Key`."""
    objects: list[dict[str, Any]]
    width: int | None
    """Of the picture that the objects were drawn on, if the client said so."""
    height: int | None
    start_time: float | None
    has_detections: bool
    info: dict[str, Any] | None
    """The video's `width`, `height`, `fps` and the rest of its `VideoInfo`."""
    edits: list[dict[str, Any]] = field(default_factory=list)
    """Of a rerun: the fields of each `TrackEdit`, and the `frame` before which it is made."""
    ids_kept: list[int] | None = None
    """Of a rerun: the ids of the earlier run that its tracks have taken so far."""
    people: dict[str, int] = field(default_factory=dict)
    """Of a rerun: the person that each track was in the earlier run."""
    status: JobStatus = "queued"
    frames_done: int = 0
    first_frame: int | None = None
    last_timestamp: float | None = None
    """The clip's own time of the last frame done."""
    progress: dict[str, Any] = field(default_factory=dict)
    """The reader's `Progress` after that frame, from which decoding can resume."""
    frames_skipped: int = 0
    warnings: list[dict[str, str]] = field(default_factory=list)
    regions: dict[str, Any] = field(default_factory=dict)
    """The session's zones and lines when the job started, to draw on its video."""
    error: dict[str, str] | None = None
    renders: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By variant: the `file` and its `size`, or the problem that prevented it."""
    created_at: float = field(default_factory=time.time)
    format: int = FORMAT
    later_fields: dict[str, Any] = field(default_factory=dict)
    """The optional fields of a later release, by stored name, which are written back unread."""

    @property
    def session_key(self) -> SessionKey:
        return SessionKey(self.owner, self.session_id)

    @property
    def is_pending(self) -> bool:
        return self.status in ("queued", "running")

    def placed_objects(self) -> list[dict[str, Any]]:
        """The objects, with their boxes in the video's pixels."""
        if not (self.info and self.width and self.height):
            return self.objects
        size = self.info["width"], self.info["height"]
        return placed(self.objects, (self.width, self.height), size)

    def with_status(self, status: JobStatus, problem: Failure | None = None) -> Job:
        error = None if problem is None else {"code": problem.code, "detail": problem.detail}
        return replace(self, status=status, error=error)


@dataclass(frozen=True)
class StoredJob:
    """A job with the bytes that it was read from, which a change must still find there."""

    job: Job
    record: bytes


def placed(
    objects: list[dict[str, Any]], drawn_on: tuple[int, int], size: tuple[int, int]
) -> list[dict[str, Any]]:
    """Objects that were drawn on a picture of one size, in the pixels of another."""
    across, down = size[0] / drawn_on[0], size[1] / drawn_on[1]
    factors = {"x": across, "y": down, "width": across, "height": down}
    return [
        given | {"box": {name: value * factors[name] for name, value in given["box"].items()}}
        for given in objects
    ]


def video_in(folder: str) -> str:
    return f"{folder}/video"


def detections_in(folder: str) -> str:
    return f"{folder}/detections"


def earlier_run_in(folder: str) -> str:
    return f"{folder}/earlier-run"


def job_id_for(key: SessionKey, incarnation: str, idempotency_key: str | None) -> str:
    """A new id, or for one `Idempotency-Key` always the same."""
    seed = f"{incarnation} {idempotency_key or secrets.token_hex()}"
    return f"{key.shard.number:02x}{hashlib.sha256(seed.encode()).hexdigest()[:30]}"


class Jobs:
    def __init__(self, database: Database, files: Files, max_pending: int) -> None:
        self._database = database
        self._files = files
        self._max_pending = max_pending

    def count_pending(self, key: SessionKey) -> int:
        return int(self._database.call("LLEN", key.keys.pending))

    def check_room(self, key: SessionKey) -> None:
        if self.count_pending(key) >= self._max_pending:
            detail = f"The session has {self._max_pending:,} pending jobs. Wait for some to finish."
            raise BusyError("too_many_jobs", detail)

    def create(self, job: Job, sessions: Sessions, incarnation: str) -> Job:
        """Put a job last in its session's line, and return it or the earlier job with its id."""
        key, shard = job.session_key, _shard(job.id)
        while (earlier := self.find(job.id)) is None:
            session = sessions.read(key)
            if session.incarnation != incarnation:
                raise session_not_found(key)
            self.check_room(key)
            transaction = Transaction(self._database)
            session.expect_same(transaction, "incarnation", "jobs_made")
            transaction.expect(None, "GET", shard.job(job.id))
            session.update(transaction, jobs_made=session.jobs_made + 1)
            transaction.add("SET", shard.job(job.id), to_record(job))
            transaction.add("ZADD", key.keys.jobs, session.jobs_made, job.id)
            transaction.add("RPUSH", key.keys.pending, job.id)
            transaction.add("SADD", shard.busy, key.name)
            self._files.keep(transaction, shard, job.folder)
            with suppress(Conflict):
                transaction.commit()
                return job
        return earlier.job

    def find(self, job_id: str) -> StoredJob | None:
        if not _JOB_ID.fullmatch(job_id):
            return None
        record = self._database.call("GET", _shard(job_id).job(job_id))
        return None if record is None else StoredJob(_parse(record), record)

    def read(self, owner: str, job_id: str) -> Job:
        stored = self.find(job_id) or self._find_moved(job_id)
        if stored is None or stored.job.owner != owner:
            raise NotFoundError("job_not_found", f"There is no job {job_id!r}. Check its id.")
        return stored.job

    def _find_moved(self, job_id: str) -> StoredJob | None:
        """The job that had this id before its session was handed over."""
        if not _JOB_ID.fullmatch(job_id):
            return None
        records = self._database.batch(("GET", s.job(moved_id(job_id, s))) for s in SHARDS)
        return next((StoredJob(_parse(record), record) for record in records if record), None)

    def page(self, key: SessionKey, after: int, limit: int) -> list[tuple[int, Job]]:
        """Jobs with their places in the session, in the order accepted."""
        span = f"({after}", "+inf", "WITHSCORES", "LIMIT", 0, limit
        words = self._database.call("ZRANGEBYSCORE", key.keys.jobs, *span)
        records = self._database.batch(("GET", key.shard.job(id_.decode())) for id_ in words[::2])
        if None in records:  # One was removed meanwhile.
            return self.page(key, after, limit)
        return list(zip(map(int, words[1::2]), map(_parse, records), strict=True))

    def covering(self, session: Session, first: int, last: int) -> Iterator[Job]:
        """The started jobs that may hold some of the session's frames `first` to `last`, in order.

        Jobs start in the order accepted, so a bisection over their places finds the first of them.
        """
        key, low, high = session.key, 0, session.jobs_made
        while low < high:  # No job at or before `low` reaches the frame `first`.
            middle = (low + high) // 2
            place, job = next(self._started(key, middle), (0, None))
            if job and (job.first_frame or 0) + job.frames_done <= first:
                low = place
            else:
                high = middle
        for _, job in self._started(key, low):
            if (job.first_frame or 0) > last:
                return
            yield job

    def _started(self, key: SessionKey, after: int) -> Iterator[tuple[int, Job]]:
        limit = _PROBED_JOBS
        while page := self.page(key, after, limit):
            for place, job in page:
                if job.first_frame is not None:
                    yield place, job
                elif job.is_pending:
                    return
            after, limit = page[-1][0], min(2 * limit, _PAGE)

    def write(self, transaction: Transaction, stored: StoredJob, job: Job) -> StoredJob:
        """Replace a job, unless it has changed since it was read."""
        key, record = _shard(job.id).job(job.id), to_record(job)
        transaction.expect(stored.record, "GET", key)
        transaction.add("SET", key, record)
        if not job.is_pending:
            transaction.add("LREM", job.session_key.keys.pending, 1, job.id)
        return StoredJob(job, record)

    def change(self, job_id: str, edit: Callable[[Job], Job]) -> None:
        """Apply `edit` to the job as it is now, if it still exists."""
        while stored := self.find(job_id):
            transaction = Transaction(self._database, frees=True)
            self.write(transaction, stored, edit(stored.job))
            with suppress(Conflict):
                return transaction.commit()
        return None

    def stop(self, job_id: str, status: JobStatus, problem: Failure | None = None) -> None:
        """End a job where its last commit left it, unless it has ended already."""
        self.change(job_id, lambda job: job.with_status(status, problem) if job.is_pending else job)

    def hold(self, job_id: str, problem: Failure) -> None:
        """Show why a pending job cannot go on for now. Its next commit clears the error."""
        self.change(
            job_id, lambda job: job.with_status(job.status, problem) if job.is_pending else job
        )

    def remove(self, job: Job) -> None:
        """Delete a job with its video and its results."""
        shard = _shard(job.id)
        transaction = Transaction(self._database, frees=True)
        for key in (shard.job(job.id), shard.chunks(job.id)):
            transaction.add("UNLINK", key)
        transaction.add("LREM", job.session_key.keys.pending, 1, job.id)
        transaction.add("ZREM", job.session_key.keys.jobs, job.id)
        self._files.commit_without(transaction, shard, job.folder)

    def write_chunk(self, transaction: Transaction, job: Job, results: Sequence[bytes]) -> str:
        """Store the results that follow `job.frames_done`, and name them in `transaction`."""
        name = f"{job.frames_done}-{len(results)}-{secrets.token_hex(4)}{_CHUNK_SUFFIX}"
        self._files.write(f"{job.folder}/{name}", compress(b"\n".join(results)))
        transaction.add("RPUSH", _shard(job.id).chunks(job.id), name)
        return f"{job.folder}/{name}"

    def results(self, job: Job, first: int, last: int) -> Iterator[tuple[int, bytes]]:
        """The clip's frames from `first` to `last` with their results, as far as `job` had come."""
        chunks = self._database.call("LRANGE", _shard(job.id).chunks(job.id), 0, -1)
        if job.frames_done and not chunks:
            raise NotFoundError("job_not_found", "The job was removed while it was being read.")
        last = min(last, job.frames_done - 1)
        for name in map(bytes.decode, chunks):
            start, count = map(int, name.split("-")[:2])
            if start <= last and start + count > first:
                data = self._files.read(f"{job.folder}/{name}")
                lines = (decompress(data) if name.endswith(_CHUNK_SUFFIX) else data).split(b"\n")
                yield from list(enumerate(lines, start))[max(first - start, 0) : last - start + 1]

    def first_pending(self, key: SessionKey) -> str | None:
        job_id: bytes | None = self._database.call("LINDEX", key.keys.pending, 0)
        return job_id.decode() if job_id else None

    def busy_sessions(self) -> list[SessionKey]:
        """The sessions that have pending jobs."""
        names = self._database.batch(("SMEMBERS", shard.busy) for shard in SHARDS)
        keys = [SessionKey.parse(name.decode()) for members in names for name in members]
        firsts = self._database.batch(("LINDEX", key.keys.pending, 0) for key in keys)
        pending = []
        for key, job_id in zip(keys, firsts, strict=True):
            if job_id:
                pending.append(key)
                continue
            transaction = Transaction(self._database, frees=True)
            transaction.expect(None, "LINDEX", key.keys.pending, 0)
            transaction.add("SREM", key.shard.busy, key.name)
            with suppress(Conflict):
                transaction.commit()
        return pending


def moved_id(job_id: str, shard: Shard) -> str:
    """A job's id once its session has been handed to an owner in this shard."""
    return f"{shard.number:02x}{job_id[2:]}"


def _shard(job_id: str) -> Shard:
    return SHARDS[int(job_id[:2], 16)]


def _parse(record: bytes) -> Job:
    stored = orjson.loads(record)
    JOB.check_format(stored.get("format", 0))
    values, later = JOB.read(stored)  # Format 1 has the same names.
    values["format"] = FORMAT
    return Job(**values, later_fields=later)


def to_record(job: Job) -> bytes:
    values = {name: getattr(job, attribute) for attribute, name in JOB.names.items()}
    return orjson.dumps(values | job.later_fields)
