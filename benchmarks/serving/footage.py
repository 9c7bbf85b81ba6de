"""Stretches of real video at any size, with any number of objects."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from service.media.images import decode_image, encode_jpeg
from service.media.pictures import MAX_PIXELS
from service.media.videos import probe_video, read_frames
from tracker_core import Box

SMALL, HD, UHD = (320, 240), (1280, 720), (3840, 2160)
LENGTH = 40
JPEG_QUALITY = 85
_X264 = {"preset": "superfast", "crf": "23", "g": "50"}

# Clip and first frame of stretches in which four people or more stay in view.
STRETCHES = [
    *[("PETS09-S2L1", start) for start in (100, 150, 290, 720)],
    *[("MOT16-09", start) for start in (0, 120, 240, 400)],
]


@dataclass(frozen=True)
class Footage:
    """Plays forward and backward, for as many frames as are wanted.

    `paths` is (frames, objects, 4): people first, then boxes that stay on the background.
    """

    jpegs: tuple[bytes, ...]
    paths: np.ndarray
    size: tuple[int, int]
    fps: float

    def jpeg(self, frame):
        return self.jpegs[self._index(frame)]

    def boxes(self, frame, count):
        if count > self.paths.shape[1]:
            raise ValueError(f"there are only {self.paths.shape[1]} objects")
        return [Box(*row) for row in self.paths[self._index(frame), :count].round(1).tolist()]

    def write_video(self, path, frames):
        """H.264 with the tools that a camera uses. Our own exports leave out those that cost."""
        images = [decode_image(jpeg, MAX_PIXELS) for jpeg in self.jpegs[:frames]]
        with av.open(path, "w") as container:
            stream = container.add_stream("libx264", round(self.fps), _X264)
            stream.cctx.width, stream.cctx.height = self.size
            for frame in range(frames):
                picture = av.VideoFrame.from_ndarray(images[self._index(frame)], "bgr24")
                container.mux(stream.encode(picture))
            container.mux(stream.encode(None))
        return path

    def empty(self):
        """Its first picture with sensor noise, so that nothing moves."""
        image, random = decode_image(self.jpegs[0], MAX_PIXELS), np.random.default_rng(0)
        noisy = (cv2.add(image, random.integers(0, 6, image.shape, np.uint8)) for _ in range(8))
        return replace(self, jpegs=tuple(encode_jpeg(image, JPEG_QUALITY) for image in noisy))

    def _index(self, frame):
        last = len(self.jpegs) - 1
        return last - abs(frame % (2 * last) - last)


@cache
def load(data: Path, clip: str, start: int, size=HD) -> Footage:
    folder = data / "multi" / clip
    with (folder / "video.mp4").open("rb") as file:
        video = probe_video(file, MAX_PIXELS)
        pictures = islice(read_frames(file, MAX_PIXELS, start), LENGTH)
        jpegs = [encode_jpeg(cv2.resize(picture.image, size), JPEG_QUALITY) for picture in pictures]
    people = _people(folder, start, video) * np.tile(
        np.divide(size, (video.width, video.height)), 2
    )
    scenery = np.broadcast_to(_scenery(size), (LENGTH, 100, 4))
    return Footage(tuple(jpegs), np.concatenate([people, scenery], axis=1), size, video.fps)


def _people(folder, start, video):
    """The paths of those who are in the picture throughout."""
    rows = np.loadtxt(folder / "gt" / "gt.txt", delimiter=",", usecols=range(7))
    frame, _, x, y, width, height, scored = rows.T
    in_view = (x >= 0) & (y >= 0) & (x + width < video.width) & (y + height < video.height)
    rows = rows[(start < frame) & (frame <= start + LENGTH) & (scored > 0) & in_view]
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    paths = [rows[rows[:, 1] == identity, 2:6] for identity in np.unique(rows[:, 1])]
    return np.stack([path for path in paths if len(path) == LENGTH], axis=1)


def _scenery(size):
    """A hundred boxes of a distant person's shape, on a shuffled grid."""
    cells = np.random.default_rng(0).permutation(100)
    fractions = [((cell % 20 + 0.1) / 20, (cell // 20 + 0.1) / 5, 0.04, 0.16) for cell in cells]
    return np.array(fractions) * np.tile(size, 2)
