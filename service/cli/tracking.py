"""`keepsight track`: the run itself."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import cv2

from service.cli.outputs import Output, output_file
from service.cli.reports import CountsReport, Report
from service.cli.sources import Source
from service.cli.terminal import count_lines, progress_bar, say, warn
from service.clips.checks import check_detections
from service.clips.loop import Clip, track_clip
from service.formats.detections import read_detections
from service.formats.exports import Format, export
from service.formats.labels import with_last_labels
from service.media.drawing import Painter
from service.media.encoding import video_writer
from service.media.errors import MediaError
from service.media.pictures import Picture
from tracker_core import FrameResult, Object, Tracker
from tracker_core.networks import MOTION

_SLOW_START_SECONDS = 4.0

_Watcher = Callable[[Picture, FrameResult], object]


class Run:
    """One clip through one tracker. If it ends early, what it has tracked is kept apart."""

    def __init__(
        self,
        source: Source,
        tracker: Tracker,
        objects: Sequence[Object],
        detections: Path | None,
        start_time: float,
    ) -> None:
        self._source, self._tracker = source, tracker
        self._frames = self._tracks = 0
        self._failure: BaseException | None = None
        size = source.info.width, source.info.height
        found = read_detections(detections.read_bytes(), size) if detections else None
        # Images keep their numbers when one of them is skipped.
        stated = source.info.frames if source.is_video else None
        self._clip = Clip({0: objects}, found or {}, start_time, stated_frames=stated)
        if found is not None:
            self._clip.notice(check_detections(found, size, tracker.settings))
        self._labels_may_change = bool(found) or tracker.settings.detector not in (None, MOTION)

    def write(
        self,
        format: Format,
        results: Path | None,
        video: Path | None,
        reports: list[Report],
        inputs: list[Path],
        notice: str | None,
    ) -> None:
        """`notice` is said once nothing is left to refuse."""
        cv2.setNumThreads(1)
        taken = [*self._source.files, *inputs]
        with ExitStack() as stack:
            outputs: dict[Path | None, Output] = {}
            for path in filter(None, (results, video, *(report.path for report in reports))):
                outputs[path] = stack.enter_context(output_file(path, taken))
                taken.append(path)
            if notice:
                say(notice)
            self._track(format, outputs.get(results), outputs.get(video), reports)
            late = self._tracker.settle_people() if self._tracker.settings.remember else ()
            for report in reports:
                if isinstance(report, CountsReport):
                    report.add_events(late)
                outputs[report.path].draft.write_bytes(report.content())
            warn(self._clip.warnings)
            if self._failure:
                if self._frames and outputs:
                    kept = " and ".join(str(output.keep_partial()) for output in outputs.values())
                    say(f"The first {self._frames} frames are in {kept}.")
                raise self._failure
            for output in outputs.values():
                output.finish()
        self._summarise()

    def _track(
        self, format: Format, results: Output | None, video: Output | None, reports: list[Report]
    ) -> None:
        with ExitStack() as stack:
            sink = stack.enter_context(results.draft.open("wb")) if results else sys.stdout.buffer
            watchers: list[_Watcher] = [report.add for report in reports]
            if video:
                aspect = self._source.info.pixel_aspect
                writer = stack.enter_context(video_writer(video.draft, aspect))
                painter = Painter(self._tracker.settings.zones, self._tracker.settings.lines)
                watchers.append(lambda p, r: writer.write(painter.paint(p.image, r), p.timestamp))
            if not sink.isatty():
                bar = stack.enter_context(progress_bar())
                task = bar.add_task("Tracking", total=self._source.info.frames)
                watchers.append(lambda *_: bar.advance(task))
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, self._interrupt))
            notice = threading.Timer(_SLOW_START_SECONDS, self._explain_slow_start)
            notice.start()
            stack.callback(notice.cancel)
            tracked = self._results(watchers)
            if self._labels_may_change and format in ("jsonl", "csv"):
                tracked = with_last_labels(tracked)
            sink.writelines(export(tracked, format, ground=bool(self._tracker.settings.ground)))
            sink.flush()

    def _results(self, watchers: list[_Watcher]) -> Iterator[FrameResult]:
        """Ends quietly at a failure, so that the outputs are closed as valid files."""
        pictures = self._source.pictures(self._clip.progress, self._tracker.settings.fps)
        try:
            with closing(pictures):
                for picture, result in track_clip(self._tracker, pictures, self._clip):
                    self._frames += 1
                    self._tracks += sum(event.type == "track_started" for event in result.events)
                    for watch in watchers:
                        watch(picture, result)
                    yield result
                    if self._failure:
                        return
        except MediaError as error:
            self._failure = error

    def _interrupt(self, *_: object) -> None:
        """The first signal stops after the current frame; a second one stops at once."""
        if self._failure or not self._frames:
            raise KeyboardInterrupt
        self._failure = KeyboardInterrupt()

    def _explain_slow_start(self) -> None:
        if self._frames < 2:
            say("The first run compiles the tracker for this machine; later runs start at once.")

    def _summarise(self) -> None:
        people = self._tracker.memory.count_people()
        say(
            f"Frames: {self._frames}. Tracks: {self._tracks}."
            + f" People: {people}." * bool(people)
        )
        if not self._tracks and self._tracker.settings.detector not in (None, MOTION):
            say("Found nobody. For other things in front of a fixed camera, try --detector motion.")
        for line in count_lines(self._tracker.counts):
            say(line)
