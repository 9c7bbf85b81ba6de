"""Clips in MOTChallenge's layout, or bare videos. Both environments import this."""

import configparser
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import av
import numpy as np

from service.formats.detections import read_detections
from tracker_core import Box, Detection

WITH_DETECTIONS = "KITTI-17", "MOT16-09", "PETS09-S2L1", "TUD-Campus"
PETS, CAVIAR = "PETS09-S2L1", "CAVIAR-OneLeaveShop1cor"

Row = tuple[int, int, float, float, float, float]
"""Frame from 0, track id, x, y, width and height."""


class Sequence:
    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self.video = next(path for path in self.folder.iterdir() if path.stem in ("video", "clip"))
        parser = configparser.ConfigParser()
        with av.open(self.video) as video:
            stream = video.streams.video[0]
            self.fps, self.length = float(stream.guessed_rate), stream.frames
            self.size = stream.cctx.width, stream.cctx.height
        if parser.read(self.folder / "seqinfo.ini", encoding="utf-8"):
            info = parser["Sequence"]
            self.fps, self.length = float(info["frameRate"]), int(info["seqLength"])
        self.label = "vehicle" if self.folder.name == "SF-Street" else "person"
        """The kind of object that its ground truth holds."""

    def images(self) -> Iterator[np.ndarray]:
        with av.open(self.video) as video:
            for frame in video.decode(video=0):
                yield frame.to_ndarray(format="bgr24")

    @cached_property
    def detections(self) -> list[list[Detection]]:
        found = read_detections((self.folder / "det" / "det.txt").read_bytes())
        return [found.get(frame, []) for frame in range(self.length)]

    @cached_property
    def paths(self) -> dict[int, dict[int, Box]]:
        """Each person's true box, by frame."""
        paths: dict[int, dict[int, Box]] = defaultdict(dict)
        rows = np.loadtxt(self.folder / "gt" / "gt.txt", delimiter=",").tolist()
        for frame, person, x, y, width, height, scored, *_ in sorted(rows):
            if scored:
                paths[int(person)][int(frame) - 1] = Box(x, y, width, height)
        return dict(paths)

    def entrances(self, frame: int) -> dict[int, Box]:
        """The people whose first box is in this frame."""
        return {who: path[frame] for who, path in self.paths.items() if next(iter(path)) == frame}
