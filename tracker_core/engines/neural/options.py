"""The options of the `neural` engine: those of `fused`, and the network's say in each choice."""

from pydantic import Field

from tracker_core.engines.fused.options import ConfidenceWeights, FusedOptions
from tracker_core.options import share, within


class NeuralOptions(FusedOptions):
    network_rests: int = Field(default=3, ge=0, le=10)
    """For how many frames in a row the network may rest, while the next four limits hold."""
    rest_size: float = within(16.0, 0, 1000)
    """The least that the root of the box's area may be. Below it, filters see mostly background."""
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
    vote_power: float = within(4.0, 1, 100)
    """The power to which the score is raised for that, since most scores are close to 1."""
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
        -7.67, -3.84, 0.22, 0.08, 2.28, -0.94, 0.49, -2.43, 1.47, 0.2, -0.42, -0.39, -2.82, -0.17,
        0.08, 2.19, 0.97, 0.88, 0.07, 2.35, 0.39, 5.21,
    )  # fmt: skip
