"""Small clips laid out as the public benchmarks publish theirs."""

import cv2
import numpy as np

_LOOK = np.random.default_rng(0).integers(0, 256, (6, 6, 3), np.uint8).repeat(4, 0).repeat(4, 1)


def write_clip(folder, frames=5, images=".", truth="groundtruth.txt", lines=None):
    """A square moves right by a pixel a frame, from 10,20,24,24."""
    (folder / images).mkdir(parents=True, exist_ok=True)
    for frame in range(frames):
        image = np.full((64, 128, 3), 120, np.uint8)
        image[20:44, 10 + frame : 34 + frame] = _LOOK
        cv2.imwrite(str(folder / images / f"{frame + 1:08}.jpg"), image)
    lines = lines or [f"{10 + frame},20,24,24" for frame in range(frames)]
    (folder / truth).write_text("\n".join(lines) + "\n")
    return folder
