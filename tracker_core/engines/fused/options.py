"""The options of the `fused` engine.

A cell is about a tenth of the object's side. A box's quality is about 1 while the object looks as
it has of late.
"""

from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import Field, model_validator

from tracker_core.appearance.options import PatchOptions, SampleOptions
from tracker_core.engines.fused.former_names import with_present_names
from tracker_core.engines.signature_options import SignatureOptions
from tracker_core.features.cell_options import CellOptions
from tracker_core.options import Options, share, within

ConfidenceWeights = Annotated[
    tuple[Annotated[float, Field(ge=-1000, le=1000)], ...],
    Field(
        min_length=21,
        max_length=23,
        description="The weights that `python -m benchmarks.tuning` fits. Release 0.1.0 had "
        "21 or 22, and the later predictors then count for nothing.",
    ),
]


class FilterOptions(Options):
    """The correlation filters."""

    cells: int = within(100, 16, 256)
    """The number of cells in a filter. More see finer detail, but not as far."""
    context: float = within(1.14, 0.5, 3)
    """The side of the region that a filter covers, over the side of the box."""
    least_support: float = within(21.0, 4, 200)
    """A filter covers at least this many pixels each way, so a small object has more context."""
    label_sigma: float = within(0.9, 0.5, 5)
    """The width, in cells, of the Gaussian response that the object should give."""
    background_floor: float = within(0.047, 0.01, 0.5)
    """The response that the background may give without being learnt against: the loss's hinge."""
    focus: float = within(0.75, 0.2, 10)
    """The width, in half sides, of the middle part of the object from which most is learnt."""
    ridge: float = within(0.64, 0.01, 100)
    """The regularisation of the channels' whitening. Higher, rare channels are raised less."""
    sharpening: float = within(0.24, 0, 0.9)
    """The spatial whitening. Higher, fine detail counts more than coarse."""
    step_damping: float = within(4000.0, 0, 1e6)
    """The damping of a step of training. Higher, the filter learns less from each frame."""
    first_steps: int = within(8, 1, 50)
    """Steps of training on the first frame."""
    first_step_damping: float = within(20.0, 0, 1e6)
    """The damping of the steps of training on the first frame."""
    decay: float = within(0.0023, 0, 0.5)
    """The share of the recent filter that is forgotten in a frame."""
    long_term_rate: float = share(0.25)
    """How far the long-term filter moves toward the recent one at each of its updates."""
    foreground_response: float = within(0.4, 0, 5)
    """The weight of the foreground probability beside the filter's response."""
    prior_floor: float = share(0.32)
    """The share of its response that a peak keeps when it is far from the predicted position."""
    peak_distance: float = within(4.2, 1, 20)
    """The least distance, in cells, from the best peak to the second."""


class RefineOptions(Options):
    """The templates, and the estimates of position, scale and aspect."""

    template_context: float = within(1.24, 1.1, 3)
    """The side of the region that a template covers, over the side of the box."""
    template_focus: float = within(1.0, 0.2, 10)
    """The width, in half sides, of the middle part of a template that counts most."""
    template_rate: float = share(0.09)
    """How far the recent template moves toward the picture at each of its updates."""
    long_term_template_rate: float = share(0.2)
    """How far the long-term template moves toward the recent one at each of its updates."""
    long_term_share: float = share(0.3)
    """The long-term template's share of what the picture is aligned with."""
    first_share: float = share(0.4)
    """The first template's share of what the picture is aligned with, while it matches fully."""
    colour_share: float = within(0.65, 0, 4)
    """The weight of colours beside edges in the alignment."""
    tolerance: float = within(0.52, 0.01, 100)
    """Higher, the alignment discounts less the cells that differ much from the template."""
    damping: float = within(0.031, 0.001, 10)
    """Higher, the alignment moves the box less along the object's edges."""
    position_gain: float = within(0.43, 0, 2)
    """The share of the alignment's move that the box takes in a frame."""
    scale_gain: float = within(0.66, 0, 2)
    """The share of the alignment's change of scale that the box takes in a frame."""
    aspect_gain: float = within(0.41, 0, 2)
    """The share of the alignment's change of aspect that the box takes in a frame."""
    blob_least: float = within(0.34, 0, 0.95)
    """The foreground probability above which a cell is part of the object's colour blob."""
    blob_power: float = within(0.68, 0.01, 5)
    """Higher, the colour blob counts only when it stands out clearly."""
    blob_position_gain: float = share(0.12)
    """The share of the way to the colour blob's position that the box goes in a frame."""
    blob_scale_gain: float = share(0.075)
    """The share of the way to the colour blob's scale that the box goes in a frame."""
    blob_aspect_gain: float = share(0.06)
    """The share of the way to the colour blob's aspect that the box goes in a frame."""
    growth_bias: float = within(0.0035, 0, 0.1)
    """How much the box grows in a frame while the template does not match."""
    aspect_pull: float = share(0.0055)
    """The share of the way back to its first aspect that the box goes in a frame."""
    largest_change: float = within(0.3, 0.01, 0.5)
    """The most that refinement moves a box, in its sides, or changes its log scale or aspect."""


class RotationOptions(Options):
    """Following an object that turns in the picture's plane."""

    rotation_step: float = within(0.17, 0, 1)
    """The radians by which the object is tried turned each way. 0 keeps it upright."""
    rotation_below: float = within(0.9, 0, 2)
    """The quality below which an upright object is tried turned."""
    rotation_every: int = within(4, 1, 100)
    """An upright object of poor quality is tried turned in one of so many frames."""
    rotation_hint: float = share(0.01)
    """The mean gain in the cosine with its template from which it is tried in every frame."""
    rotation_margin: float = share(0.06)
    """The mean gain in the cosine with its template that an upright object needs to be turned."""
    rotation_rate: float = share(0.3)
    """How fast the running mean of that gain in the cosine follows a sighting."""
    rotation_similarity: float = share(0.3)
    """The least cosine with its template at which an object's angle is changed."""


class CueRule(NamedTuple):
    """How one cue counts toward a box's quality."""

    weight: float
    slack: float
    """Added to the cue and to its mean, so that a cue which is always faint says little."""
    initial: float
    """The cue's first mean, as a share of its value on the frame that the model was made from."""


class VerifyOptions(Options):
    """The cues whose weighted mean is a box's quality."""

    PART_MODEL: ClassVar = PatchOptions(
        grid=3, patch_size=12, context=1.0, templates=6, penalty=0.1, rounds=1, voters=6,
        weight_rate=0.1, replace_below=0.9, replace_every=9, covered_below=0.45, tint=1.2,
        contrast_weight=1.0, usual_ceiling=0.7,
    )  # fmt: skip
    """Dai et al.'s part model. Clients cannot change it, because it fixes the stored layout."""
    SAMPLE_SET: ClassVar = SampleOptions(
        samples=48, object_share=0.3, tolerance=0.1, most_nonzero=6, replace_every=5,
        code_noise=1e-2, colour_weight=0.3,
    )  # fmt: skip
    """Han et al.'s sample set. Clients cannot change it, because it fixes the stored layout."""
    DISTRACTOR_SLOTS: ClassVar = 12
    """How many samples, at the end of the sample set, hold distractors."""

    filter_weight: float = share(0.32)
    """The weight of the recent filter's response."""
    long_term_weight: float = share(0.13)
    """The weight of the long-term filter's response."""
    template_weight: float = share(0.094)
    """The weight of the cosine with the long-term template."""
    contrast_weight: float = share(0.12)
    """The weight of the foreground probability inside the box, less that around it."""
    histogram_weight: float = share(0.2)
    """The weight of the Bhattacharyya coefficient between colour histograms."""
    parts_weight: float = share(0.11)
    """The weight of the part model's votes. 0 turns it off, and then nothing counts as occluded."""
    code_weight: float = share(0.27)
    """The weight of the closeness to the filtered AdaSR code. 0 turns the sample set off."""
    distractor_weight: float = share(0.099)
    """The weight of being nearer to the object's code than to its distractors' samples."""
    least_distance: float = within(0.02, 0.001, 1)
    """Added to cosine distances between HOGC features, so that tiny ones count alike."""
    mean_rate: float = share(0.021)
    """How fast each cue's running mean follows the latest sighting."""
    unsure_mean_rate: float = share(0.72)
    """The share of `mean_rate` that a sighting gets if it is not sure."""
    cue_cap: float = within(1.18, 1, 10)
    """The most that one cue may count, over its running mean."""

    def cue_rules(self) -> dict[str, CueRule]:
        """The rule of each cue that is in use, by its name in `Cues`."""
        return {
            "parts": CueRule(self.parts_weight, slack=0.05, initial=0.7),
            "code": CueRule(self.code_weight, slack=0.0, initial=0.8),
            "distractor": CueRule(self.distractor_weight, slack=0.0, initial=0.85),
            "filter": CueRule(self.filter_weight, slack=0.02, initial=0.7),
            "long_term": CueRule(self.long_term_weight, slack=0.02, initial=0.7),
            "template": CueRule(self.template_weight, slack=0.02, initial=0.75),
            "contrast": CueRule(self.contrast_weight, slack=0.1, initial=0.9),
            "histogram": CueRule(self.histogram_weight, slack=0.0, initial=0.93),
        }


class FollowOptions(Options):
    """Following an object from frame to frame, and learning from it."""

    momentum: float = share(0.52)
    """The share of the predicted move by which the window is moved."""
    motion_sigma: float = within(3.2, 0.5, 100)
    """The width, in cells, of the Gaussian motion prior on the response map."""
    residual_gain: float = within(1.8, 0, 10)
    """How much `motion_sigma` grows for each cell of the mean motion residual."""
    recent_rate: float = share(0.3)
    """How fast the running means of quality and of the motion residual follow a sighting."""
    calm_residual: float = within(1.0, 0, 100)
    """The mean motion residual, in cells, below which an object may get a smaller window."""
    calm_quality: float = within(0.85, 0, 2)
    """The mean quality above which an object may get a smaller window."""
    clear_response: float = within(0.8, 0, 2)
    """The share of its mean response that the object needs in the smaller window."""
    slow_residual: float = within(2.0, 0, 100)
    """The mean motion residual, in cells, below which an object gets the middle-sized window."""
    slow_response: float = within(0.5, 0, 2)
    """The share of its mean response that the object needs in the middle-sized window."""
    steady_seconds: float = within(0.11, 0, 1)
    """For how long the filter alone may follow a steady object. 0 has every frame verified."""
    steady_quality: float = within(0.85, 0, 2)
    """The quality from which a verified sighting makes the object steady."""
    steady_confidence: float = share(0.6)
    """The confidence from which a verified sighting makes the object steady."""
    steady_age: int = within(8, 0, 1000)
    """The frames that a model must have learnt from before its object can be steady."""
    steady_response: float = within(0.8, 0, 2)
    """The share of its mean response that a steady object needs in a frame that is not verified."""
    steady_second_peak: float = share(0.6)
    """The share of the best peak's score from which a second peak has a steady object verified."""
    steady_residual: float = within(3.0, 0, 100)
    """The distance, in cells, from where it was expected from which a steady object is verified."""
    second_peak_above: float = share(0.72)
    """The share of a poor best peak's score from which the second peak is verified too."""
    second_peak_margin: float = within(0.14, 0, 2)
    """The quality by which the second peak must beat the best one."""
    sure_above: float = within(0.78, 0, 2)
    """The quality from which a sighting is sure, so that the long-term models learn from it."""
    lost_below: float = within(0.49, 0, 2)
    """The quality below which an object that is being followed is not found."""
    quality_drop: float = share(0.3)
    """An object is not found when its quality falls below the recent mean by this share."""
    unsure_rate: float = share(0.7)
    """The share of the learning rate that a sighting gets if it is below `search_below`."""
    occlusion_power: float = within(1.1, 0, 10)
    """Learning slows by the share of the parts that are visible, to this power."""
    least_visibility: float = share(0.1)
    """The visibility below which learning slows no further."""
    relit_overlap: float = share(0.6)
    """The overlap with the predicted box that a poor box needs to count as the object relit."""
    relit_edges: float = share(0.4)
    """The least cosine between the edges of a relit object and those of its template."""
    relit_edge_share: float = within(0.7, 0, 2)
    """The share of its mean template cue that the edges of a relit object must reach."""
    relit_background: float = share(0.7)
    """The most that a relit object's background may be like its old one, by colour histograms."""
    night_colour: float = share(0.001)
    """The share of coloured pixels around an object below which the camera is in night mode."""
    day_colour: float = share(0.1)
    """The share of coloured pixels around an object above which the camera is not in night mode."""
    relit_sure_edges: float = within(0.85, 0, 2)
    """The cosine between edges from which an object counts as relit whatever its background."""


class RedetectOptions(Options):
    """Finding an object again, and telling it from its distractors."""

    SWEEP_SCALES: ClassVar = 1.0, 0.7, 1.4
    """The sizes, over that of the last sure sighting, at which the global search looks."""

    search_below: float = within(0.71, 0, 2)
    """The quality below which the object is also looked for elsewhere."""
    regain_above: float = within(0.73, 0, 2)
    """The quality that a re-detection needs."""
    least_regain: float = within(0.56, 0, 2)
    """The least quality that will do for a re-detection that beats clutter and distractors."""
    lenient_seconds: float = within(4.0, 0, 3600)
    """The seconds unseen after which nothing less than `regain_above` will do."""
    clutter_margin: float = within(0.22, 0, 2)
    """By how much a re-detection below `regain_above` must beat the clutter's quality."""
    distractor_margin: float = within(0.03, 0, 2)
    """By how much a re-detection below `regain_above` must beat the distractors' quality."""
    clutter_rise: float = share(0.15)
    """How fast the clutter's quality follows a better candidate while the object is missing."""
    clutter_fall: float = share(0.07)
    """How fast the clutter's quality follows a worse candidate while the object is missing."""
    grace: float = within(0.2, 0.001, 10)
    """The seconds unseen over which the needed quality rises to that of a re-detection."""
    tentative_seconds: float = within(2.0, 0, 60)
    """For how long a tentative re-detection is searched past, and the long-term models wait."""
    tentative_below: float = within(0.95, 0, 2)
    """The quality below which a re-detection is tentative."""
    peak_above: float = within(0.44, 0, 2)
    """The share of the object's mean long-term response from which a searched peak is verified."""
    jump_margin: float = within(0.12, 0, 2)
    """The quality by which a re-detection must beat the followed box."""
    distance_penalty: float = share(0.08)
    """The quality that a re-detection loses for each doubling of its distance, in motion sigmas."""
    reach_growth: float = within(0.5, 0, 100)
    """By how many motion sigmas the unit of `distance_penalty` grows with each search."""
    prior_scale_step: float = within(1.25, 1, 2)
    """The factor by which every other round of the search priors is searched smaller or larger."""
    far_distance: float = within(0.7, 0, 100)
    """The distance from every search prior, in object sizes, from which a re-detection is far."""
    distractor_share: float = within(1.0, 0, 2)
    """The share of the distractors' quality that a far re-detection needs."""
    unchanged_levels: float = within(4.0, 0, 255)
    """The mean change, in grey levels, below which a far box shows what was there all along."""
    taken_radius: float = within(0.25, 0, 2)
    """How far, in its sides, from another track's box a search ignores peaks."""
    taken_overlap: float = share(0.5)
    """The overlap with another track's box from which a re-detection is that track's object."""
    distractor_radius: float = within(0.6, 0, 2)
    """How far, in its sides, from the object's box distractor mining ignores peaks."""
    distractor_overlap: float = share(0.1)
    """The overlap with the object's box below which a mined candidate is a distractor."""
    distractor_fading: float = share(0.02)
    """How much the distractors' quality fades between two rounds of mining."""


class IdentityOptions(SignatureOptions):
    """Telling the object from others of its kind, by a score that is about 1 for itself."""

    identity_response_share: float = share(0.5)
    """The share of the long-term filter's response, beside quality, in the identity score."""
    return_identity: float = within(0.7, -2, 2)
    """The identity score that is needed once the object has left the frame."""
    identity_margin: float = within(0.15, 0, 2)
    """The identity score by which a candidate must beat a tentative re-detection."""
    stranger_margin: float = within(0.1, -2, 2)
    """By how much a returning object must beat the identity score of known strangers."""
    return_distance: float = within(1.5, 0, 1000)
    """How far, in its sizes, from where it left an object may come back at once."""
    return_speed: float = within(3.0, 0, 1000)
    """How much `return_distance` grows in each second."""
    leap_cells: float = within(4.0, 0, 100)
    """The distance, in cells, from the predicted position from which a followed box has leapt."""
    leap_residual_gain: float = within(2.0, 0, 100)
    """How much `leap_cells` grows for each cell of the mean motion residual."""
    leap_age: int = within(3, 0, 1000)
    """The frames that a track needs before its motion is known, so that a box can have leapt."""
    leap_unseen: float = within(1.0, 0, 3600)
    """The seconds unseen after which a box counts as a re-detection, and not as a leap."""
    leap_identity: float = within(0.4, -2, 2)
    """The identity score that a followed box needs if it has leapt."""
    edge_margin: float = share(0.0)
    """The margin to its left and right, in widths, that counts as part of a leaving box."""
    gone_below: float = share(0.45)
    """An object has left when the share of its box in the frame falls by this factor."""
    leaving_below: float = share(0.9)
    """An object is leaving when the share of its box in the frame falls by this factor."""
    leaving_identity: float = within(0.1, -2, 2)
    """The identity score that a followed box needs while the object is leaving."""


class ConfidenceOptions(Options):
    """A sighting's `match` and `confidence`."""

    even_quality: float = within(0.65, 0, 2)
    """The quality at which `match` is a half."""
    match_steepness: float = within(10.0, 0, 100)
    """The log-odds that `match` gains for each unit of quality."""
    history_rate: float = share(0.04)
    """How fast the running means that confidence looks at follow a sighting."""
    fair_quality: float = within(0.85, 0, 2)
    """The quality below which a sighting adds to the doubt about its track."""
    miss_doubt: float = share(0.3)
    """What a miss, or a jump to a re-detection, adds to the doubt about a track."""
    doubt_kept: float = share(0.997)
    """The share of the doubt about a track that remains after each sighting."""
    give_up_below: float = share(0.3)
    """The running mean of confidence below which the followed box is taken to be something else."""
    give_up_similarity: float = share(0.45)
    """A track is never given up while its mean cosine with the first template is above this."""
    resume_above: float = share(0.6)
    """The confidence that a box needs once the track has been given up."""
    confidence_rate: float = share(0.08)
    """How fast the running mean of confidence follows a sighting."""
    age_cap: int = within(300, 0, 1_000_000)
    """The frames after which a track's age says no more."""
    size_cap: float = within(50.0, 1, 10_000)
    """The side, in pixels, above which a box's size says no more."""
    confidence_weights: ConfidenceWeights = (
        -6.33, -3.72, -0.19, -0.37, 2.64, 0.59, -0.77, -3.15, 1.58, -0.05, -0.01, 0.37, 1.43, 0.11,
        0.55, 4.01, 1.72, 0.74, -0.37, 2.65, 0.86, 0.0, -1.25,
    )  # fmt: skip


class FusedOptions(
    CellOptions,
    FilterOptions,
    RefineOptions,
    RotationOptions,
    VerifyOptions,
    FollowOptions,
    RedetectOptions,
    IdentityOptions,
    ConfidenceOptions,
):
    @model_validator(mode="before")
    @classmethod
    def _accept_former_names(cls, values: Any) -> Any:
        return with_present_names(values, cls.model_fields) if isinstance(values, dict) else values
