"""The options of the `neural` engine: those of `fused`, and the network's say in each choice."""

from typing import Literal

from tracker_core.engines.fused.options import FusedOptions
from tracker_core.engines.options import share, within


class NeuralOptions(FusedOptions):
    network_cells: Literal[10, 12, 14, 16] = 16
    """The side of the network's crop, in quarters of the object's. Its cost goes by the area."""
    network_say: float = within(0.55, 0, 10)
    """The weight of the network's score beside the filter's response."""
    network_blur: float = within(1.5, 0.3, 10)
    """How far, in places, a proposal counts."""
    network_reach: float = within(0.3, 0.02, 10)
    """How far, in sizes of the object, a proposal may be from a box and still speak for it."""
    network_vote: float = share(0.25)
    """The weight of the network's score in a box's quality."""
    network_place_gain: float = share(0.25)
    network_scale_gain: float = share(0.11)
    network_aspect_gain: float = share(0.15)
    """How much of the way to the network's centre, size and aspect a box goes in a frame."""
    network_bias: float = share(0.5)
    """How much of its error on the first frame the network is taken to repeat."""
    network_power: float = within(2.0, 0, 20)
    """Higher, only the network's surest boxes count."""
