"""A finished job's video as H.264, with or without its tracks, made when first asked for."""

import secrets
import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from service import logs
from service.formats.exports import decode_result
from service.media.drawing import Painter, annotate
from service.media.encoding import write_video
from service.media.videos import VideoInfo, read_frames
from service.problems import as_problem
from service.queue.receiver import Delivery
from service.settings import ServiceSettings
from service.store import Store
from service.store.jobs import Job, video_in
from service.worker.loop import Turn, check_deaths
from tracker_core import Settings


class RenderHandler:
    """A request's id is that of a job, a dot, and `tracks` or `plain`."""

    def __init__(self, settings: ServiceSettings, store: Store) -> None:
        self._settings = settings
        self._store = store

    def __call__(self, delivery: Delivery) -> Turn:
        job_id, variant = delivery.id.split(".")
        logs.request_id.set(job_id)
        try:
            stored = self._store.jobs.find(job_id)
            if stored is None or variant in stored.job.renders:
                return Turn.FINISHED
            check_deaths(delivery)
            outcome = self._render(stored.job, variant)
        except Exception as error:
            problem = as_problem(error)
            outcome = {"status": problem.status, "code": problem.code, "detail": problem.detail}
        self._store.jobs.change(
            job_id, lambda job: replace(job, renders=job.renders | {variant: outcome})
        )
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
            TemporaryDirectory(prefix="keepsight-") as scratch,
        ):
            path = Path(scratch, "video.mp4")
            write_video(path, annotate(pictures, results, painter), info.pixel_aspect)
            if self._store.jobs.find(job.id):
                with path.open("rb") as rendered, files.create(name) as stored:
                    shutil.copyfileobj(rendered, stored)
            return {"file": name, "size": path.stat().st_size}
