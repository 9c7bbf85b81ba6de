"""Which colour each pixel's background is: the one that it has shown for longest of late.

Each pixel has its background colour and one challenger, and each of the two has support: the time
for which it was seen. A challenger that gains the lead changes places with the background, so a
mistake is undone as soon as the old colour shows again.
"""

import zlib
from dataclasses import dataclass
from math import ceil

import numpy as np

from tracker_core.arrays import Doubles, Pixels
from tracker_core.detectors.motion.foreground import Foreground, find_ghosts
from tracker_core.detectors.motion.light import Light
from tracker_core.detectors.motion.options import BACKGROUND
from tracker_core.numeric.jit import kernel

TICKS = 50
"""Support is counted in bytes, with so many ticks to a second."""
FOREVER = 255
"""More support than a challenger can gain."""

_OWN, _OTHER, _COLOUR = 0, 1, 2


@dataclass(slots=True, eq=False)
class Votes:
    planes: Pixels
    """(5, height, width): the background's support, the challenger's, and its three colours."""

    @classmethod
    def start(cls, size: tuple[int, int], trusted: bool = False) -> Votes:
        """No challengers, and a background that has no support or, if `trusted`, full support."""
        planes = np.zeros((5, size[1], size[0]), np.uint8)
        planes[_OWN] = trusted * _ticks(BACKGROUND.most_support)
        return cls(planes)

    @property
    def steady(self) -> Pixels:
        """The mask of the pixels whose challenger has lasted long enough to be a ghost's."""
        return np.asarray(self.planes[_OTHER] > _ticks(BACKGROUND.ghost_support)).view(np.uint8)

    def count(
        self, model: Pixels, seen: Foreground, light: Light, hold: Pixels, ticks: int
    ) -> None:
        """Give `ticks` of support to what each pixel shows, and put winners into `model`.

        Unless it is a ghost's, a challenger also needs the support that `hold` gives for it.
        """
        ghosts = find_ghosts(seen)
        limits = _ticks(BACKGROUND.least_support), _ticks(BACKGROUND.most_support)
        fit = light.gain, light.offsets, BACKGROUND.same_colour
        _count(seen.image, seen.changed, ghosts, hold, model, self.planes, ticks, limits, fit)

    def pack(self) -> Pixels:
        """Compressed bytes, few because most pixels have full support and no challenger."""
        planes = self.planes.reshape(5, -1)
        full = planes[_OWN].max(keepdims=True)
        unsettled = (planes[_OWN] < full) | (planes[_OTHER] > 0)
        values = planes.take(np.flatnonzero(unsettled), axis=1)
        values[_COLOUR:] *= values[_OTHER] > 0
        plain = full.tobytes() + np.packbits(unsettled).tobytes() + values.tobytes()
        return np.frombuffer(zlib.compress(plain, 1), np.uint8)

    @classmethod
    def unpack(cls, size: tuple[int, int], packed: Pixels) -> Votes:
        """The inverse of `pack`. Raises `ValueError`."""
        try:
            plain = np.frombuffer(zlib.decompress(packed.tobytes()), np.uint8)
        except zlib.error as error:
            raise ValueError(f"The background's votes are damaged: {error}") from error
        full, bits, values = np.split(plain, [1, 1 + ceil(size[0] * size[1] / 8)])
        votes = cls.start(size)
        planes = votes.planes.reshape(5, -1)
        planes[_OWN] = full
        planes[:, np.flatnonzero(np.unpackbits(bits))] = values.reshape(5, -1)
        return votes


def _ticks(seconds: float) -> int:
    return round(seconds * TICKS)


@kernel
def _count(
    image: Pixels,
    changed: Pixels,
    ghosts: Pixels,
    hold: Pixels,
    model: Pixels,
    planes: Pixels,
    ticks: int,
    limits: tuple[int, int],
    fit: tuple[float, Doubles, float],
) -> None:
    """Challengers are chosen by Boyer and Moore's majority vote, in the background's light."""
    (least, most), (gain, offsets, same_colour) = limits, fit
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            own, other = int(planes[_OWN, y, x]), int(planes[_OTHER, y, x])
            if not changed[y, x]:
                planes[_OWN, y, x] = min(own + ticks, most)
                planes[_OTHER, y, x] = max(other - (ticks + 1) // 2, 0)
                continue
            error = 0.0
            for c in range(3):
                error = max(
                    error, abs(image[y, x, c] - gain * planes[_COLOUR + c, y, x] - offsets[c])
                )
            same = other > 0 and error < same_colour
            other = min(other + ticks, FOREVER - 1) if same else other - ticks
            wins = same and other >= (least if ghosts[y, x] else max(least, own, hold[y, x]))
            if wins or other <= 0:
                for c in range(3):
                    level = min(max((image[y, x, c] - offsets[c]) / gain + 0.5, 0.0), 255.0)
                    planes[_COLOUR + c, y, x] = model[y, x, c] if wins else level
                    if wins:
                        model[y, x, c] = level
            planes[_OWN, y, x] = min(other, most) if wins else own
            planes[_OTHER, y, x] = own if wins else max(other, 1)
