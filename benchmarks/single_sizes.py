"""CPU time of each engine as the object and the frame grow, on one clip resampled."""

import os
from dataclasses import replace
from itertools import islice

import cv2

from benchmarks.clips import parser
from benchmarks.single import ENGINES, title
from benchmarks.tables import publish, table
from service.evaluation.datasets import AnnotatedClip, find_clips
from service.evaluation.runs import run_clip
from service.media.pictures import Picture
from tracker_core import warm_up

CLIP, FRAMES, ROUNDS = "FaceOcc2", 30, 3
CASES = (
    (320, 240, 0.3),
    (320, 240, 1),
    (1280, 720, 1),
    (1280, 720, 3),
    (3840, 2160, 1),
    (3840, 2160, 9),
)
"""The frame's width and height, and how much the clip is enlarged inside it."""


def resampled(
    clip: AnnotatedClip, width: int, height: int, zoom: float
) -> tuple[AnnotatedClip, list[Picture]]:
    pictures = []
    for picture in islice(clip.pictures(), FRAMES):
        image = cv2.resize(picture.image, None, fx=zoom, fy=zoom)
        spare = 0, height - image.shape[0], 0, width - image.shape[1]
        pictures.append(
            picture._replace(image=cv2.copyMakeBorder(image, *spare, cv2.BORDER_REFLECT))
        )
    return replace(clip, truth=clip.truth[:FRAMES] * zoom), pictures


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--trackers", nargs="+", choices=ENGINES, default=ENGINES)
    given = arguments.parse_args()
    os.environ["KEEPSIGHT_MODEL_DIR"] = str(given.shared / "models")
    warm_up()
    [original] = find_clips(given.shared / "data" / "single", [CLIP])
    rows = []
    for width, height, zoom in CASES:
        clip, pictures = resampled(original, width, height, zoom)
        times = (
            min(run_clip(clip, pictures, engine=name).milliseconds for _ in range(ROUNDS))
            for name in given.trackers
        )
        size = "×".join(f"{side:.0f}" for side in clip.truth[0, 2:])
        rows.append([f"{width}×{height}", size, *(f"{time:.2f}" for time in times)])
    header = ["Frame", "Object", *map(title, given.trackers)]
    publish("docs/benchmarks.md", "single-sizes", table(header, rows), given.write)


if __name__ == "__main__":
    main()
