"""A finished job's video as H.264, with or without its tracks, made when first asked for."""

import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from service import logs
from service.formats.exports import decode_result
from service.media.drawing import Painter, annotate
from service.media.encoding import write_video
from service.media.pictures import Picture
from service.media.videos import VideoInfo, read_frames
from service.problems import as_problem
from service.queue.receiver import Delivery
from service.settings import ServiceSettings
from service.store import Store
from service.store.jobs import Job, video_in
from service.worker.loop import Handler, Shutdown, Turn, check_deaths
from service.worker.scratch import scratch_folder
from tracker_core import Settings

_CHECK_SECONDS = 1


class _Abandoned(Exception):
    """The job was removed, or the worker is stopping."""


class RenderHandler(Handler):
    """A request's id is that of a job, a dot, and `tracks` or `plain`."""

    def __init__(self, settings: ServiceSettings, store: Store, shutdown: Shutdown) -> None:
        self._settings = settings
        self._store = store
        self._shutdown = shutdown

    def __call__(self, delivery: Delivery) -> Turn:
        job_id, variant = delivery.id.split(".")
        logs.request_id.set(job_id)
        stored = self._store.jobs.find(job_id)
        if stored is None or variant in stored.job.renders:
            return Turn.FINISHED
        try:
            check_deaths(delivery)
            outcome = self._render(stored.job, variant)
        except _Abandoned:
            return Turn.UNFINISHED if self._shutdown.requested else Turn.FINISHED
        except Exception as error:
            problem = as_problem(error)
            outcome = {"status": problem.status, "code": problem.code, "detail": problem.detail}
        self._store.jobs.change(
            job_id, lambda job: replace(job, renders=job.renders | {variant: outcome})
        )
        if self._store.jobs.find(job_id) is None:  # It was removed while its video was stored.
            self._store.files.remove(stored.job.folder)
        return Turn.FINISHED

    def _render(self, job: Job, variant: str) -> dict[str, Any]:
        files = self._store.files
        regions = Settings.model_validate(job.regions)
        painter = Painter(regions.zones, regions.lines) if variant == "tracks" else None
        lines = self._store.jobs.results(job, 0, job.frames_done)
        results = (decode_result(line) for _, line in lines)
        info = VideoInfo(**job.info or {})
        name = f"{job.folder}/{variant}-{secrets.token_hex(4)}.mp4"
        with (
            files.open(video_in(job.folder)) as video,
            closing(read_frames(video, self._settings.max_pixels, fps=info.fps)) as pictures,
            scratch_folder() as scratch,
        ):
            path = scratch / "video.mp4"
            write_video(
                path,
                annotate(self._while_wanted(job, pictures), results, painter),
                info.pixel_aspect,
            )
            with path.open("rb") as rendered, files.create(name) as stored:
                shutil.copyfileobj(rendered, stored)
            return {"file": name, "size": path.stat().st_size}

    def _while_wanted(self, job: Job, pictures: Iterable[Picture]) -> Iterator[Picture]:
        """Stops a render early, so that its pixels do not outlast their job or this process."""
        next_check = time.monotonic() + _CHECK_SECONDS
        for picture in pictures:
            if self._shutdown.requested:
                raise _Abandoned
            if time.monotonic() > next_check:
                next_check = time.monotonic() + _CHECK_SECONDS
                if self._store.jobs.find(job.id) is None:
                    raise _Abandoned
            yield picture
