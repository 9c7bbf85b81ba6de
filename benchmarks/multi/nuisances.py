"""Simulated nuisances for the motion detector: things that change the picture and are no objects.

Each takes a random generator and a frame's size, and returns what it does to the picture at any
time in seconds. Strength, place and pace are drawn from the generator.
"""

from collections.abc import Callable, Iterable, Iterator
from io import BytesIO

import av
import cv2
import numpy as np

Effect = Callable[[np.ndarray, float], np.ndarray]
START, END = 2.0, 9.0
"""The seconds between which most nuisances last."""


def shake(random, width, height) -> Effect:
    reach, turn = random.uniform(0.003, 0.012) * width, random.uniform(0, 0.3)

    def effect(image, _):
        return _moved(image, *random.uniform(-reach, reach, 2), random.uniform(-turn, turn))

    return effect


def knock(random, width, height) -> Effect:
    x, y = random.uniform(-0.04, 0.04, 2) * width
    return lambda image, time: _moved(image, x, y, 0.5) if time > 5 else image


def pan(random, width, height) -> Effect:
    x, y = random.choice((-1, 1), 2) * random.uniform((0.01, 0), (0.1, 0.02)) * width

    def effect(image, time):
        seconds = np.clip(time - START, 0, 3)
        return _moved(image, x * seconds, y * seconds)

    return effect


def cloud(random, width, height) -> Effect:
    y, x = np.mgrid[:height, :width].astype(np.float32) / width
    angle, softness, depth = random.uniform((0, 0.015, 0.35), (7, 0.08, 0.6))
    along = (x - 0.5) * np.cos(angle) + (y - 0.35) * np.sin(angle) + 0.05 * np.sin(14 * y)
    return lambda image, time: _lit(
        image, 1 - depth / 2 * (1 + np.tanh((0.25 * (time - 5) - along) / softness))
    )


def headlights(random, width, height) -> Effect:
    y, radius, gain = random.uniform((0.4, 0.04, 1.5), (0.8, 0.14, 3))

    def effect(image, time):
        pool = _spot(width, height, (time - START) / 4 % 1.4 - 0.2, y, 1.6 * radius, radius)
        return _lit(image, 0.3 * (1 + gain * pool))

    return effect


def lamp(random, width, height) -> Effect:
    x, y, radius, gain = random.uniform((0.4, 0.4, 0.08, 1), (0.7, 0.7, 0.2, 3))
    pool = _spot(width, height, x, y, radius, radius)[..., None] * np.float32([0.6, 0.9, 1])
    return lambda image, time: _lit(image, 0.35 * (1 + gain * pool * (5 < time < END)))


def night_mode(random, width, height) -> Effect:
    """Infrared makes green bright, lights the middle most, and overshoots as it comes on."""
    mix = random.dirichlet((1, 1, 1)) + np.array([-0.4, 0.8, -0.4])
    beam = 0.6 + 0.6 * _spot(width, height, 0.5, 0.6, 0.35, 0.35)

    def effect(image, time):
        if not 5 < time < END:
            return _lit(image, 0.5)
        grey = cv2.transform(image, np.tile(mix, (3, 1)))
        return _lit(grey, beam * (1 + np.exp(3 * (5 - time))))

    return effect


def rain(random, width, height) -> Effect:
    count, slant = random.integers(15, 60), random.uniform(-0.3, 0.3)

    def effect(image, _):
        streaks = np.zeros_like(image)
        for x, y, length, level, girth in random.random((count, 5)):
            start = np.array([x * width, y * height])
            end = start + (0.03 + 0.1 * length) * height * np.array([slant, 1])
            colour, thickness = (40 + 130 * level,) * 3, 1 + int(girth**3 * width / 120)
            cv2.line(streaks, start.astype(int), end.astype(int), colour, thickness)
        return cv2.add(_lit(image, 0.6), cv2.blur(streaks, (3, 3)))

    return effect


def insect(random, width, height) -> Effect:
    """A lit insect, near the lens and so out of focus, that flits about at night."""
    radius, paces, phases = (
        random.uniform(0.008, 0.02),
        random.uniform(1, 6, (2, 3)),
        random.random((2, 3)),
    )

    def effect(image, time):
        x, y = 0.5 + 0.13 * np.sin(paces * time + 7 * phases).sum(axis=1)
        glow = 350 * _spot(width, height, x, y, radius, radius) * (START < time < END)
        night = cv2.cvtColor(_lit(image, 0.6), cv2.COLOR_BGR2GRAY)
        return cv2.cvtColor(cv2.add(night, glow, dtype=cv2.CV_8U), cv2.COLOR_GRAY2BGR)

    return effect


def sway(random, width, height) -> Effect:
    x, y, reach, pace = random.uniform((0.3, 0.2, 0.006, 2), (0.7, 0.5, 0.018, 7))
    bend = reach * width * _spot(width, height, x, y, 0.1, 0.15)
    rows, columns = np.mgrid[:height, :width].astype(np.float32)

    def effect(image, time):
        swung = (columns + bend * np.sin(pace * time + rows / 60)).astype(np.float32)
        return cv2.remap(image, swung, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)

    return effect


NUISANCES = shake, knock, pan, cloud, headlights, lamp, night_mode, rain, insect, sway


def disturbed(
    images: Iterable[np.ndarray], nuisance, seed: int, fps: float
) -> Iterator[np.ndarray]:
    """`images` under one of `NUISANCES`."""
    effect = None
    for frame, image in enumerate(images):
        effect = effect or nuisance(np.random.default_rng(seed), *image.shape[1::-1])
        yield effect(image, frame / fps)


def compressed(images: Iterable[np.ndarray], crf: int = 28) -> Iterator[np.ndarray]:
    """`images` after a trip through H.264."""
    file = BytesIO()
    with av.open(file, "w", "h264") as video:
        stream = video.add_stream(
            "libx264", 10, {"crf": str(crf), "preset": "veryfast", "threads": "1"}
        )
        for frame, image in enumerate(images):
            if frame == 0:
                stream.cctx.height, stream.cctx.width = image.shape[:2]
            video.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        video.mux(stream.encode())
    with av.open(BytesIO(file.getvalue()), format="h264") as video:
        yield from (frame.to_ndarray(format="bgr24") for frame in video.decode(video=0))


def _moved(image, x, y, degrees=0.0):
    height, width = image.shape[:2]
    warp = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    warp[:, 2] += x, y
    return cv2.warpAffine(image, warp, (width, height), borderMode=cv2.BORDER_REFLECT)


def _lit(image, gain):
    gain = np.asarray(gain, np.float32)
    return cv2.convertScaleAbs(image * (gain[..., None] if gain.ndim == 2 else gain))


def _spot(width, height, x, y, across, down):
    """A Gaussian at fractions `x` and `y` of the frame, whose radii are in frame widths."""
    columns = np.exp(-0.5 * ((np.arange(width) / width - x) / across) ** 2)
    rows = np.exp(-0.5 * ((np.arange(height) - y * height) / width / down) ** 2)
    return np.outer(rows, columns).astype(np.float32)
