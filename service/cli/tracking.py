"""`keepsight track`: the run itself."""

import re
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import cv2

from service.cli.outputs import Output, output_file
from service.cli.terminal import CommandError, count_lines, progress_bar, say
from service.clips.loop import Clip, track_clip
from service.formats.exports import Format, export
from service.media.drawing import Painter
from service.media.encoding import video_writer
from service.media.errors import MediaError
from service.media.folders import list_images, read_images
from service.media.pictures import MAX_PIXELS, USUAL_FPS, Picture
from service.media.videos import probe_video, read_frames
from tracker_core import FrameResult, Tracker

_SLOW_START_SECONDS = 4.0
_ADDRESS = re.compile(r"\w{3,}:/")

_Watcher = Callable[[Picture, FrameResult], object]


class Run:
    """One clip through one tracker. If it ends early, what it has tracked is kept apart."""

    def __init__(self, source: Path, tracker: Tracker, clip: Clip, fps_given: bool) -> None:
        self._source, self._tracker, self._clip = source, tracker, clip
        self._frames = self._tracks = 0
        self._failure: BaseException | None = None
        if source.is_dir():
            self._files = list_images(source)
            self._total = len(self._files)
        elif _ADDRESS.match(str(source)) and not source.exists():
            raise CommandError("This reads files. For a camera's address, use keepsight camera.")
        elif fps_given:
            raise CommandError("--fps is for folders of images: a video has its own timestamps.")
        else:
            self._files = [source]
            with source.open("rb") as file:
                if not file.seekable():
                    raise CommandError(f"{source} is a pipe. Save the video to a file first.")
                self._total = probe_video(file, MAX_PIXELS).frames

    def write(
        self, format: Format, results: Path | None, video: Path | None, inputs: list[Path]
    ) -> None:
        cv2.setNumThreads(1)
        taken = [*self._files, *inputs]
        with ExitStack() as stack:
            outputs: dict[Path | None, Output] = {}
            for path in filter(None, (results, video)):
                outputs[path] = stack.enter_context(output_file(path, taken))
                taken.append(path)
            self._track(format, outputs.get(results), outputs.get(video))
            if self._failure:
                if self._frames and outputs:
                    kept = " and ".join(str(output.keep_partial()) for output in outputs.values())
                    say(f"The first {self._frames} frames are in {kept}.")
                raise self._failure
            for output in outputs.values():
                output.finish()
        self._summarise()

    def _track(self, format: Format, results: Output | None, video: Output | None) -> None:
        with ExitStack() as stack:
            sink = stack.enter_context(results.draft.open("wb")) if results else sys.stdout.buffer
            watchers: list[_Watcher] = []
            if video:
                writer = stack.enter_context(video_writer(video.draft))
                painter = Painter(self._tracker.settings.zones, self._tracker.settings.lines)
                watchers.append(lambda p, r: writer.write(painter.paint(p.image, r), p.timestamp))
            if not sink.isatty():
                bar = stack.enter_context(progress_bar())
                task = bar.add_task("Tracking", total=self._total)
                watchers.append(lambda *_: bar.advance(task))
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, self._interrupt))
            notice = threading.Timer(_SLOW_START_SECONDS, self._explain_slow_start)
            notice.start()
            stack.callback(notice.cancel)
            sink.writelines(export(self._results(watchers), format))
            sink.flush()

    def _results(self, watchers: list[_Watcher]) -> Iterator[FrameResult]:
        """Ends quietly at a failure, so that the outputs are closed as valid files."""
        try:
            with closing(self._pictures()) as pictures:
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

    def _pictures(self) -> Generator[Picture]:
        if self._source.is_dir():
            yield from read_images(self._files, MAX_PIXELS, self._tracker.settings.fps or USUAL_FPS)
        else:
            with self._source.open("rb") as file:
                yield from read_frames(file, MAX_PIXELS)

    def _interrupt(self, *_: object) -> None:
        """The first signal stops after the current frame; a second one stops at once."""
        if self._failure or not self._frames:
            raise KeyboardInterrupt
        self._failure = KeyboardInterrupt()

    def _explain_slow_start(self) -> None:
        if self._frames < 2:
            say("The first run compiles the tracker for this machine; later runs start at once.")

    def _summarise(self) -> None:
        say(f"Frames: {self._frames}. Tracks: {self._tracks}.")
        for line in count_lines(self._tracker.counts):
            say(line)
        if (last := max(self._clip.detections, default=0)) >= self._frames:
            say(f"The detections go on to frame {last + 1}. Are they those of another clip?")
