"""The options of the `neural` engine: those of `fused`, and the network's say in each choice."""

from pydantic import Field

from tracker_core.engines.fused.options import ConfidenceWeights, FusedOptions
from tracker_core.engines.options import share, within


class NeuralOptions(FusedOptions):
    network_rests: int = Field(default=3, ge=0, le=10)
    """For how many frames in a row the network may rest, while the next three limits hold."""
    rest_score: float = share(0.8)
    """The least that its latest score may be."""
    rest_response: float = within(0.75, 0, 2)
    """The least that the filter's response may be, over its usual one."""
    rest_rival: float = share(0.7)
    """The most that a rival's merit may be, over the best place's."""
    network_say: float = within(1.0, 0, 10)
    """The weight of the network's score beside the filter's response."""
    network_blur: float = within(1.5, 0.3, 10)
    """How far, in places, a proposal counts."""
    network_reach: float = within(0.3, 0.02, 10)
    """How far, in sizes of the object, a proposal may be from a box and still speak for it."""
    network_vote: float = share(0.45)
    """The weight of the network's score in a box's quality."""
    network_hold: float = share(0.2)
    """What `jump_margin` grows by while the network is sure of the followed place."""
    network_place_gain: float = share(0.25)
    network_scale_gain: float = share(0.11)
    network_aspect_gain: float = share(0.15)
    """How much of the way to the network's centre, size and aspect a box goes in a frame."""
    network_need: float = share(0.9)
    """How much higher those are while the template does not match, and lower while it does."""
    network_bias: float = share(0.5)
    """How much of its error on the first frame the network is taken to repeat."""
    network_power: float = within(2.0, 0, 20)
    """Higher, only the network's surest boxes count."""

    # The network does most of what these three do in `fused`.
    audit_above: float = within(2.0, 0, 2)
    blob_scale_gain: float = share(0.02)
    blob_aspect_gain: float = share(0.02)
    confidence_weights: ConfidenceWeights = (
        -14.72, -5.04, 0.01, 0.26, 2.18, -0.44, 0.26, -2.56, 1.2, 0.11, -0.11, -0.07, -3.42, 0.23,
        -0.4, 2.76, 1.54, 0.9, 0.25, 2.31, 1.76, 13.7,
    )  # fmt: skip
