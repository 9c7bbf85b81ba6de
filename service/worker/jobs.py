"""Video jobs, a turn at a time. Each turn ends in a commit from which any worker can resume."""

import logging
import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, replace
from typing import BinaryIO

import numpy as np
from redis.exceptions import OutOfMemoryError

from service import logs
from service.clips.checks import check_detections
from service.clips.earlier import ROW, EarlierRun
from service.clips.edits import TrackEdit
from service.clips.loop import Clip, from_clip_start, track_clip
from service.formats.detections import read_detections
from service.formats.exports import encode_result
from service.media.errors import MediaError
from service.media.progress import Progress
from service.media.videos import VideoInfo, probe_video, read_frames
from service.problems import REDIS_ERRORS, RETRY_STATUSES, as_problem
from service.queue.broker import Broker
from service.queue.queues import FRAMES
from service.queue.receiver import Delivery
from service.settings import ServiceSettings
from service.store import Store
from service.store.jobs import Job, JobStatus, StoredJob, detections_in, earlier_run_in, video_in
from service.store.keys import SessionKey
from service.store.transaction import Conflict
from service.worker.loaded import LoadedSession, to_object
from service.worker.loop import Handler, Shutdown, Turn, check_deaths
from service.worker.memory import release_freed
from tracker_core import Caution, Event, TrackerError, TrackSummary

log = logging.getLogger(__name__)

_OPEN_RUNS = 4
_IDLE_RUN_SECONDS = 30
_TURNS_AN_OPENING = 20
"""A job that had to be opened again keeps its turn for this many times as long as that took."""
_NAP_SECONDS = 1e-4
"""Linux moves a waiting process to a core when that core falls idle. Without a nap after each
frame, live workers would queue for one core while a job has another to itself."""
_BACKLOG_NAP_SECONDS = 0.1
"""The nap while several cameras wait for a worker. Low priority alone leaves a job enough of the
cores to keep a backlog from draining."""


class JobHandler(Handler):
    """A request means that its session has jobs to run; the session says which is first."""

    def __init__(
        self, settings: ServiceSettings, store: Store, broker: Broker, shutdown: Shutdown
    ) -> None:
        self._settings = settings
        self._store = store
        self._broker = broker
        self._shutdown = shutdown
        self._runs: OrderedDict[str, _Run] = OrderedDict()

    def __call__(self, delivery: Delivery) -> Turn:
        key = SessionKey.parse(delivery.group)
        try:
            job_id = self._store.jobs.first_pending(key)
            logs.request_id.set(job_id)
            if job_id is None:
                self._close(delivery.group)
                return Turn.FINISHED
            self._take_turn(delivery, key, job_id)
        except Conflict:
            self._close(delivery.group)
        except Exception as error:
            self._close(delivery.group)
            log.warning("The job must wait: %s", as_problem(error).detail)
            return Turn.FINISHED  # The sweep queues it again.
        return Turn.UNFINISHED

    def tidy(self) -> None:
        """Close the jobs that have gone to another worker or been deleted."""
        for name, run in list(self._runs.items()):
            if time.monotonic() - run.used_at > _IDLE_RUN_SECONDS:
                self._close(name)

    def _take_turn(self, delivery: Delivery, key: SessionKey, job_id: str) -> None:
        try:
            check_deaths(delivery)
            run = self._runs.get(key.name)
            if not (run and delivery.warm and run.job.id == job_id):
                self._close(key.name)
                if len(self._runs) >= _OPEN_RUNS:
                    self._close(next(reversed(self._runs)))  # Its next turn is the furthest off.
                run = self._runs[key.name] = _Run(self._settings, self._store, key, job_id)
            self._runs.move_to_end(key.name)
            run.advance(self._shutdown, self._give_way)
            while run.job.is_pending and run.is_owed_time() and not self._shutdown.requested:
                run.advance(self._shutdown, self._give_way)
        except Conflict:
            raise
        except Exception as error:
            if (problem := as_problem(error)).status in RETRY_STATUSES:
                self._store.jobs.hold(job_id, problem)
                raise problem from error
            self._store.jobs.stop(job_id, "failed", problem)
            self._close(key.name)

    def _give_way(self) -> None:
        seconds = _NAP_SECONDS
        with suppress(*REDIS_ERRORS):
            if self._settings.job_niceness and self._broker.count_waiting(FRAMES) > 1:
                seconds = _BACKLOG_NAP_SECONDS
        time.sleep(seconds)

    def _close(self, name: str) -> None:
        if name in self._runs:
            self._runs.pop(name).close()
            release_freed()


class _Run:
    """A job with its session loaded and its video open at the next frame."""

    def __init__(
        self, settings: ServiceSettings, store: Store, key: SessionKey, job_id: str
    ) -> None:
        self._settings = settings
        self._store = store
        self.used_at = self._opened_at = time.monotonic()
        self._loaded = LoadedSession(store, key)
        stored = store.jobs.find(job_id)
        if stored is None or self._loaded.state.pending_job != job_id or not stored.job.is_pending:
            raise Conflict
        self._stored: StoredJob = stored
        # Until when it keeps its turn. For a job that resumes, its first frame will tell.
        self._turn_ends_at = None if stored.job.frames_done else 0.0
        with ExitStack() as resources:
            file = resources.enter_context(store.files.open(video_in(self.job.folder)))
            if self.job.status == "queued":
                self._start(file)
            info = VideoInfo(**self.job.info or {})
            self._clip = self._read_clip(info)
            self._loaded.remembering.follow_earlier_run(self.job.people)
            fps = info.fps if info.timed else None
            pictures = read_frames(
                file, settings.max_pixels, self.job.frames_done, self._clip.progress, fps
            )
            resources.enter_context(closing(pictures))
            self._steps = track_clip(self._loaded.tracker, pictures, self._clip)
            self.close = resources.pop_all().close

    @property
    def job(self) -> Job:
        return self._stored.job

    def is_owed_time(self) -> bool:
        """Whether giving way now would let opening the video cost more than its share."""
        return time.monotonic() < (self._turn_ends_at or 0)

    def advance(self, shutdown: Shutdown, give_way: Callable[[], None]) -> None:
        """Track for `job_commit_seconds`, calling `give_way` after each frame, and commit."""
        deadline = time.monotonic() + self._settings.job_commit_seconds
        results: list[bytes] = []
        events: list[Event] = []
        ended: list[TrackSummary] = []
        last_timestamp, problem = self.job.last_timestamp, None
        status: JobStatus = "done"
        try:
            for picture, result in self._steps:
                results.append(encode_result(from_clip_start(result, self._clip.first_frame)))
                events += result.events
                self._loaded.add_heat(result)
                self._loaded.remembering.watch(picture.image, result.events)
                ended += self._clip.ended + self._loaded.tracker.pop_ended()
                self._clip.ended.clear()
                last_timestamp = picture.timestamp
                self.used_at = time.monotonic()
                if self._turn_ends_at is None:
                    opening = self.used_at - self._opened_at
                    self._turn_ends_at = self.used_at + _TURNS_AN_OPENING * opening
                give_way()
                if time.monotonic() > deadline or shutdown.requested:
                    status = "running"
                    break
        except (MediaError, TrackerError) as error:
            status, problem = "failed", as_problem(error)
        if status != "running" and self._loaded.tracker.settings.remember:
            events += self._loaded.tracker.settle_people()
            ended += self._loaded.tracker.pop_ended()
        done = self.job.frames_done + len(results)
        job = replace(
            self.job,
            frames_done=done,
            ids_kept=sorted(self._clip.earlier.taken) if self._clip.earlier else None,
            last_timestamp=last_timestamp,
            progress=asdict(self._clip.progress),
            frames_skipped=self._clip.progress.skipped,
            warnings=[asdict(warning) for warning in self._clip.warnings],
        )
        self._commit(job.with_status(status, problem), results, events, ended)
        if status != "running":
            log.info("Job %s after %d frames", status, done)

    def _start(self, file: BinaryIO) -> None:
        job, session = self.job, self._loaded.session
        if job.info is None:  # No worker was there to look at the upload.
            job = replace(job, info=asdict(probe_video(file, self._settings.max_pixels)))
        if job.info and not job.info.get("timed", True) and (fps := session.settings["fps"]):
            job = replace(job, info=job.info | {"fps": fps, "timed": True})
        first_frame = 0 if session.last_frame is None else session.last_frame + 1
        regions = {name: session.settings[name] for name in ("zones", "lines")}
        running = replace(job, status="running", first_frame=first_frame, regions=regions)
        transaction = self._loaded.begin()
        self._stored = self._store.jobs.write(transaction, self._stored, running)
        transaction.commit()

    def _read_clip(self, info: VideoInfo) -> Clip:
        job, objects = self.job, defaultdict(list)
        for fields in job.placed_objects():
            objects[fields["frame"]].append(to_object(fields))
        edits = defaultdict(list)
        for fields in job.edits:
            edits[fields["frame"]].append(TrackEdit.from_stored(fields))
        size, found = (info.width, info.height), None
        if job.has_detections:
            found = read_detections(self._store.files.read(detections_in(job.folder)), size)
        earlier = None
        if job.ids_kept is not None:
            rows = np.frombuffer(self._store.files.read(earlier_run_in(job.folder)), ROW)
            earlier = EarlierRun(rows, job.ids_kept)
        clip = Clip(
            objects=dict(objects),
            detections=found or {},
            edits=dict(edits),
            earlier=earlier,
            start_time=job.start_time or 0.0,
            first_frame=job.first_frame or 0,
            # Clips that say when they started share a clock; any other has its own.
            source=job.id if job.start_time is None else "video",
            stated_frames=info.frames,
            progress=Progress(**job.progress),
        )
        clip.notice(Caution(**warning) for warning in job.warnings)
        if found is not None:
            clip.notice(check_detections(found, size, self._loaded.tracker.settings))
        return clip

    def _commit(
        self, job: Job, results: list[bytes], events: list[Event], ended: list[TrackSummary]
    ) -> None:
        transaction = self._loaded.begin()
        chunk = self._store.jobs.write_chunk(transaction, self.job, results) if results else None
        self._stored = self._store.jobs.write(transaction, self._stored, job)
        try:
            self._loaded.commit(transaction, events, ended, checkpoint=True)
        except Conflict, OutOfMemoryError:  # After any other error, the commit may have happened.
            if chunk:
                self._store.files.remove(chunk)
            raise
