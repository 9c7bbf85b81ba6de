"""Looks: the regions of a frame that the network is run on, each at a size of its own."""

from math import sqrt
from typing import Literal, NamedTuple

from tracker_core.detectors.network.options import NetworkOptions
from tracker_core.values import Box, Size

_STRIDE = 32  # The sides of an input are multiples of this.
_LONGEST_SIDE = 2048


class Look(NamedTuple):
    kind: Literal["scan", "probe", "close-up"]
    region: Box
    """In the frame's pixels. It may reach beyond the frame."""
    input_size: Size

    @property
    def zoom(self) -> float:
        """Input pixels for each of the frame's, downward."""
        return self.input_size[1] / self.region.height


def scan(size: Size, options: NetworkOptions, fixed_input: Size | None) -> Look:
    """The look at a whole frame. A network with a `fixed_input` gets it letterboxed."""
    width, height = size
    if fixed_input:
        zoom = min(fixed_input[0] / width, fixed_input[1] / height)
        region = Box.around(width / 2, height / 2, fixed_input[0] / zoom, fixed_input[1] / zoom)
        return Look("scan", region, fixed_input)
    zoom = min(sqrt(options.scan_pixels / (width * height)), options.most_zoom)
    return Look("scan", Box(0, 0, width, height), (_side(width * zoom), _side(height * zoom)))


def close_up(box: Box, options: NetworkOptions) -> Look:
    """The look at the object in `box`."""
    if box.height >= options.upright_above * box.width:
        size, down = options.upright_input, options.upright_height / box.height
        across = min(down * options.upright_stretch, options.wide_size[0] / box.width)
    else:
        size = options.wide_input
        across, down = options.wide_size[0] / box.width, options.wide_size[1] / box.height
    return Look("close-up", Box.around(*box.centre, size[0] / across, size[1] / down), size)


def probe(changed: Box, size: Size, scan_zoom: float, options: NetworkOptions) -> Look:
    """The look at an area that has changed, kept inside a frame of this size where it fits."""
    zoom = options.probe_size / max(changed.width, changed.height)
    zoom = min(zoom, options.most_probe_zoom * scan_zoom)
    width, height = options.probe_input[0] / zoom, options.probe_input[1] / zoom
    x, y = changed.centre
    left = max(min(x - width / 2, size[0] - width), min(0, (size[0] - width) / 2))
    top = max(min(y - height / 2, size[1] - height), min(0, (size[1] - height) / 2))
    return Look("probe", Box(left, top, width, height), options.probe_input)


def _side(length: float) -> int:
    return min(max(round(length / _STRIDE), 1) * _STRIDE, _LONGEST_SIDE)
