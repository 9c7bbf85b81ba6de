"""A finished job's video as H.264, with or without its tracks, made when first asked for."""

import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import Any

from service import logs
from service.formats.exports import decode_result
from service.media.drawing import Painter, annotate
from service.media.encoding import write_video
from service.media.pictures import Picture
from service.media.videos import VideoInfo, read_frames
from service.problems import Problem, as_problem
from service.queue.receiver import Delivery
from service.settings import ServiceSettings
from service.store import Store
from service.store.jobs import Job, video_in
from service.store.variants import Variant
from service.worker.loop import Handler, Shutdown, Turn, check_deaths
from service.worker.scratch import scratch_folder
from tracker_core import FrameResult, Settings

_CHECK_SECONDS = 1
_KEPT_CUTS = 20
"""How many cuts of one job are kept. An older one is made again when it is asked for."""


class _Abandoned(Exception):
    """The job was removed, or the worker is stopping."""


class RenderHandler(Handler):
    """A request's id is that of a job, a dot, and the name of a `Variant`."""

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
            outcome = self._render(stored.job, Variant.parse(variant))
        except _Abandoned:
            return Turn.UNFINISHED if self._shutdown.requested else Turn.FINISHED
        except Exception as error:
            problem = as_problem(error)
            outcome = {"status": problem.status, "code": problem.code, "detail": problem.detail}
        cuts = [name for name in stored.job.renders if Variant.parse(name).is_cut]
        dropped = {name: stored.job.renders[name] for name in cuts[: 1 - _KEPT_CUTS]}

        def with_outcome(job: Job) -> Job:
            kept = {name: render for name, render in job.renders.items() if name not in dropped}
            return replace(job, renders=kept | {variant: outcome})

        self._store.jobs.change(job_id, with_outcome)
        for render in dropped.values():
            if "file" in render:
                self._store.files.remove(render["file"])
        if self._store.jobs.find(job_id) is None:  # It was removed while its video was stored.
            self._store.files.remove(stored.job.folder)
        return Turn.FINISHED

    def _render(self, job: Job, variant: Variant) -> dict[str, Any]:
        files = self._store.files
        regions = Settings.model_validate(job.regions)
        painter = Painter(regions.zones, regions.lines) if variant.tracks else None
        first, last = self._span(job, variant)
        results = self._results(job, first, last, variant.track)
        info = VideoInfo(**job.info or {})
        name = f"{job.folder}/{variant.name}-{secrets.token_hex(4)}.mp4"
        with (
            files.open(video_in(job.folder)) as video,
            closing(read_frames(video, self._settings.max_pixels, fps=info.fps)) as pictures,
            scratch_folder() as scratch,
        ):
            path = scratch / "video.mp4"
            wanted = islice(self._while_wanted(job, pictures), first, None)
            shown = annotate(wanted, results, painter)
            write_video(path, _from_zero(shown) if first else shown, info.pixel_aspect)
            with path.open("rb") as rendered, files.create(name) as stored:
                shutil.copyfileobj(rendered, stored)
            return {"file": name, "size": path.stat().st_size}

    def _span(self, job: Job, variant: Variant) -> tuple[int, int]:
        """The first and the last frame of the video."""
        first = variant.first or 0
        last = min(job.frames_done - 1, job.frames_done if variant.last is None else variant.last)
        if first > last:
            raise Problem(422, "frame_out_of_range", f"The job's last frame is {last}.")
        if variant.track is None:
            return first, last
        seen = [
            result.frame
            for result in self._results(job, first, last, variant.track)
            if any(track.status == "tracking" for track in result.tracks)
        ]
        if not seen:
            detail = f"Frames {first} to {last} of the job do not show a track {variant.track}."
            raise Problem(404, "track_not_found", detail)
        return seen[0], seen[-1]

    def _results(self, job: Job, first: int, last: int, only: int | None) -> Iterator[FrameResult]:
        """The results of these frames, with all tracks or `only` one."""
        for _, line in self._store.jobs.results(job, first, last):
            result = decode_result(line)
            tracks = tuple(track for track in result.tracks if only in (None, track.id))
            yield replace(result, tracks=tracks)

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


def _from_zero(pictures: Iterable[Picture]) -> Iterator[Picture]:
    """The pictures of a cut, timed from its own start."""
    start = None
    for picture in pictures:
        start = picture.timestamp if start is None else start
        yield picture._replace(timestamp=picture.timestamp - start)
