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
    network_say: float = within(0.75, 0, 10)
    """The weight of the network's score beside the filter's response."""
    network_blur: float = within(1.5, 0.3, 10)
    """How far, in places, a proposal counts."""
    network_reach: float = within(0.3, 0.02, 10)
    """How far, in sizes of the object, a proposal may be from a box and still speak for it."""
    network_vote: float = share(0.33)
    """The weight of the network's score in a box's quality."""
    network_hold: float = share(0.2)
    """What `jump_margin` grows by while the network is sure of the followed place."""
    network_place_gain: float = share(0.18)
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
    # The network's score stays high on much that is not the object, and so does quality.
    lost_below: float = within(0.51, 0, 2)
    shock: float = share(0.23)
    regain_above: float = within(0.78, 0, 2)
    least_regain: float = within(0.62, 0, 2)
    confidence_weights: ConfidenceWeights = (
        -15.01, -5.41, 0.03, 0.06, 2.25, -1.14, 0.85, -2.56, 1.32, 0.16, -0.14, -0.01, -4.49, 0.09,
        -0.09, 2.64, 1.89, 1.12, 0.05, 2.32, 1.09, 13.28,
    )  # fmt: skip
