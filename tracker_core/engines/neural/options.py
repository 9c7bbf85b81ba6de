"""The options of the `neural` engine: those of `fused`, and the network's part in each choice."""

from tracker_core.engines.fused.options import ConfidenceWeights, CueRule, FusedOptions
from tracker_core.options import share, within


class NeuralOptions(FusedOptions):
    network_skips: int = within(3, 0, 10)
    """For how many frames in a row the network may be skipped, while the `skip_` limits hold."""
    skip_size: float = within(16.0, 0, 1000)
    """The least root of the box's area for a skip. Below it, filters see mostly background."""
    skip_score: float = share(0.8)
    """The least that the network's latest score may be for a skip."""
    skip_response: float = within(0.75, 0, 2)
    """The least that the filter's response may be for a skip, over its running mean."""
    skip_second_peak: float = share(0.7)
    """The most that the second peak's score may be for a skip, over the best peak's."""
    skip_template: float = share(0.45)
    """The least that the mean cosine with the long-term template may be for a skip."""
    catch_up_power: float = share(0.7)
    """After skips, the network's gains grow by this power of the frames since it last ran."""
    network_response: float = within(0.75, 0, 10)
    """The weight of the network's score beside the filter's response."""
    network_blur: float = within(1.5, 0.3, 10)
    """How far, in cells, a proposal counts in the response map."""
    network_reach: float = within(0.3, 0.02, 10)
    """How far, in sizes of the object, a proposal may be from a box and still count for it."""
    consensus_power: int = within(4, 1, 20)
    """Higher, the mean of the proposals near a box is closer to the best of them."""
    network_weight: float = share(0.55)
    """The weight of the network's cue in a box's quality."""
    network_cue_power: float = within(4.0, 1, 100)
    """The network's cue is its score to this power, since most scores are close to 1."""
    hoped_cue: float = share(0.8)
    """The network is not run on a searched peak that would fail even with this cue."""
    network_hold: float = share(0.2)
    """What `jump_margin` grows by while the network is sure of the followed box."""
    network_hold_power: float = within(8.0, 1, 100)
    """`network_hold` is multiplied by the network's score to this power."""
    network_position_gain: float = share(0.18)
    """The share of the way to the network's position that a box goes in a frame."""
    network_scale_gain: float = share(0.11)
    """The share of the way to the network's scale that a box goes in a frame."""
    network_aspect_gain: float = share(0.15)
    """The share of the way to the network's aspect that a box goes in a frame."""
    network_adaptation: float = share(0.9)
    """How much the network's gains rise while the template fails, and fall while it matches."""
    takeover_below: float = within(0.3, 0.01, 1)
    """The cosine with the long-term template below which the network takes over the box."""
    takeover_inside: float = share(0.95)
    """The share of a box that must be in the frame for a takeover."""
    takeover_power: float = within(8.0, 0, 100)
    """The takeover is multiplied by the network's score to this power."""
    takeover_position: float = within(2.5, 0, 10)
    """What the takeover adds to the gain of position, at a cosine of 0. No gain exceeds 1."""
    takeover_shape: float = within(0.4, 0, 10)
    """What the takeover adds to the gains of scale and aspect, at a cosine of 0."""
    network_bias: float = share(0.5)
    """How much of its error on the first frame the network is taken to repeat."""
    largest_bias: float = share(0.5)
    """The most of the network's error on the first frame that is kept, in each of its terms."""
    network_power: float = within(2.0, 0, 20)
    """Higher, only the network's surest boxes move a box."""

    # The network does most of what these three do in `fused`.
    growth_bias: float = within(0.0, 0, 0.1)
    blob_scale_gain: float = share(0.02)
    blob_aspect_gain: float = share(0.02)
    # The network boxes what is still in view of a leaving object, so its box stays inside.
    edge_margin: float = share(0.35)
    # The network's proposals are upright.
    rotation_step: float = within(0.0, 0, 0)
    # The network's score stays high on much that is not the object, and so does quality.
    lost_below: float = within(0.51, 0, 2)
    quality_drop: float = share(0.23)
    regain_above: float = within(0.78, 0, 2)
    least_regain: float = within(0.62, 0, 2)
    # The network vouches for an object that has changed, though not for which person it is.
    near_identity: float = within(-0.6, -2, 2)
    leap_identity: float = within(0.1, -2, 2)
    return_identity: float = within(0.82, -2, 2)
    leaving_identity: float = within(0.2, -2, 2)
    give_up_below: float = share(0.0)
    confidence_weights: ConfidenceWeights = (
        -5.46, -1.54, 0.27, -0.42, 1.98, 0.34, -1.0, -2.5, 0.69, -0.1, -0.06, 0.26, -1.61, -0.32,
        -0.01, 1.65, 0.16, -0.21, -0.42, 2.04, 0.5, 5.66, -0.57,
    )  # fmt: skip

    def cue_rules(self) -> dict[str, CueRule]:
        network = CueRule(self.network_weight, slack=0.05, initial=0.95)
        return super().cue_rules() | {"extra": network}
