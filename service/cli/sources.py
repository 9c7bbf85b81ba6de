"""What `keepsight track` reads: a video file, or a folder of images."""

import re
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from service.cli.terminal import CommandError
from service.media.folders import list_images, read_images
from service.media.pictures import MAX_PIXELS, USUAL_FPS, Picture
from service.media.progress import Progress
from service.media.videos import VideoInfo, probe_video, read_frames

_ADDRESS = re.compile(r"\w{3,}:/")


class Source:
    """A clip on disk whose first picture can be decoded."""

    def __init__(self, path: Path, fps_given: bool) -> None:
        if _ADDRESS.match(str(path)) and not path.exists():
            raise CommandError("This reads files. For a camera's address, use keepsight camera.")
        self.is_video = not path.is_dir()
        self.files = [path] if self.is_video else list_images(path)
        self.info = self._probe_video() if self.is_video else self._probe_images()
        if fps_given and self.info.timed:
            raise CommandError("--fps is for images and bare MJPEG: this has its own timestamps.")

    def pictures(self, progress: Progress, fps: float | None) -> Generator[Picture]:
        if self.is_video:
            with self.files[0].open("rb") as file:
                yield from read_frames(file, MAX_PIXELS, 0, progress, fps)
        else:
            yield from read_images(self.files, MAX_PIXELS, fps or USUAL_FPS, progress)

    def _probe_video(self) -> VideoInfo:
        with self.files[0].open("rb") as file:
            if not file.seekable():
                raise CommandError(f"{self.files[0]} is a pipe. Save the video to a file first.")
            return probe_video(file, MAX_PIXELS)

    def _probe_images(self) -> VideoInfo:
        with closing(self.pictures(Progress(), None)) as pictures:
            height, width = next(pictures).image.shape[:2]
        return VideoInfo(width, height, USUAL_FPS, len(self.files), timed=False)
