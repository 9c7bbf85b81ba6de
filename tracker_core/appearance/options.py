"""The options of the appearance models. Importing them loads neither Numba nor OpenCV."""

from typing import Literal

from pydantic import Field

from tracker_core.features.hogc_options import HogcOptions
from tracker_core.options import Options, share, within


class SampleOptions(HogcOptions):
    """Han et al.'s sample set, the sparse codes over it, and the Kalman filter on the code."""

    samples: int = within(64, 8, 400)
    """The size of the sample set."""
    object_share: float = Field(default=0.4, gt=0, le=1)
    """The share of the set that is drawn from samples which overlap the object by over half."""
    tolerance: float = within(0.1, 0.001, 1)
    """The reconstruction error that a code may leave (ε of Han et al., eq. 4)."""
    most_nonzero: int = within(12, 1, 40)
    """The most samples that one code may use."""
    signed: bool = False
    """Allow negative coefficients."""
    replace_every: int = within(20, 1, 1_000_000)
    """Updates between two replacements of a sample by the latest result."""
    code_noise: float = within(1e-3, 0, 1e6)
    """The code's process noise, over its measurement noise. Higher, the filter smooths less."""
    code_rate_noise: float = within(0.0, 0, 1e6)
    """The process noise of the code's rate of change, over the code's measurement noise."""


class PatchOptions(Options):
    """Dai et al.'s patches, their templates, and the template update."""

    grid: int = within(3, 1, 4)
    """Patches along each side. 1 is a single template of the whole object."""
    patch_size: int = Field(default=20, ge=4, le=32, multiple_of=4)
    """Pixels along each side of a patch."""
    context: float = within(1.1, 0.5, 2)
    """The side of the region that the patches cover, over the side of the box."""
    tint: float = within(1.5, 0, 10)
    """How much of the hue that sets the object apart is mixed into grey."""
    hue_noise: float = within(25.0, 0.1, 1e4)
    """The variance, in levels squared, that compression alone gives to hues."""
    hue_noise_area: float = within(1000.0, 0, 1e6)
    """The box area, in pixels, at which `hue_noise` doubles: codecs smear small objects' hues."""
    templates: int = within(8, 6, 20)
    """Target templates for each patch."""
    penalty: float = within(0.1, 0.001, 1)
    """λ of Dai et al., eq. 3. Lower, the trivial templates take over more of a patch."""
    rounds: int = within(2, 1, 50)
    """Rounds of the solver. The trivial templates come into play in the second."""
    negative_trivial: bool = True
    """Use [I, -I] as trivial templates, so that an occluder may be darker than the object."""
    voters: int = within(6, 1, 16)
    """How many of the best patches' votes are averaged. 1 is the paper's maximum."""
    contrast_weight: float = within(1.0, 0, 4)
    """How much a vote falls when its patch's variance departs from its running mean."""
    weight_rule: Literal["ratio", "exponential", "coefficient"] = "ratio"
    """A template's weight: by eq. 4, by the text's exponential, or by its coefficient alone."""
    weight_rate: float = Field(default=0.05, gt=0, le=1)
    """The learning rate of the template weights, and of each patch's mean vote and variance."""
    occluded_rate: float = share(0.2)
    """The share of `weight_rate` at which an occluded patch's mean vote still adapts."""
    replace_below: float = share(0.9)
    """A patch replaces its lightest template when its vote is below this. 0 never updates."""
    replace_every: int = within(3, 1, 1000)
    """Frames between two chances for a patch to replace a template. Patches take turns."""
    initial_vote: float = share(0.6)
    """A patch's first mean vote, as a share of its vote on the frame that it was cut from."""
    usual_ceiling: float = Field(default=0.7, gt=0, le=1)
    """The cap on a patch's mean vote, so that an object at rest is not missed once it moves."""
    covered_below: float = share(0.6)
    """A patch counts as occluded, and learns nothing, below this share of its mean vote."""


class GalleryOptions(Options):
    """A track's appearance gallery, and what it adds to affinities, which are log-odds."""

    sample_set: SampleOptions = SampleOptions(
        colour_weight=0.65, samples=16, replace_every=2, code_noise=0.04
    )
    """Each track's sample set, which holds its past views."""
    core_width: float = within(0.6, 0.1, 1)
    """The share of a box's width that its feature describes. The rim is mostly background."""
    core_height: float = within(0.9, 0.1, 1)
    """The share of a box's height that its feature describes."""
    neutral_distance: float = within(0.1, 0.001, 1)
    """The cosine distance at which appearance speaks neither for nor against a match."""
    cosine_weight: float = within(4.0, 0, 100)
    """The affinity that a pair gains when its cosine distance shrinks by a factor of e."""
    most_gain: float = within(5.0, 0, 100)
    """The most affinity that appearance adds to a pair."""
    most_loss: float = within(6.0, 0, 100)
    """The most affinity that the cosine distance takes from a pair."""


class CombinedOptions(GalleryOptions):
    """The default way of deciding identity: the cosine distance, then AdaSRA in close calls."""

    adasra_weight: float = within(1.0, 0, 100)
    """The affinity that a contender loses for each unit of AdaSRA distance beyond the least."""
    contenders: int = within(4, 1, 100)
    """The most tracks that contend for one box. It keeps AdaSRA's cost linear in the tracks."""
    contend_within: float = within(4.0, 0, 100)
    """How far below a box's best affinity a track may be and still contend for that box."""


class ClassifierOptions(GalleryOptions):
    """Deciding identity as Han et al. do, by a code over the common sample set of all tracks."""

    sample_set: SampleOptions = SampleOptions(colour_weight=0.65, samples=50, code_noise=0.1)
    """Each track's sample set, which is drawn in and around its first box."""
    loser_penalty: float = within(3.0, 0, 100)
    """The affinity that a track loses for a box which the classifier gives to another."""
    pooled: bool = False
    """Add up each track's coefficients before eq. 9 compares two codes."""
