"""The options of the `fused` engine. Lengths in places are tenths of the object, roughly."""

from typing import Annotated

from pydantic import Field

from tracker_core.features.cell_options import CellOptions
from tracker_core.options import Options, share, within

ConfidenceWeights = Annotated[
    tuple[Annotated[float, Field(ge=-1000, le=1000)], ...],
    Field(max_length=32, description="As `python -m benchmarks.calibration` fits them."),
]


class FilterOptions(Options):
    """The correlation filters."""

    cells: int = Field(default=100, ge=16, le=256)
    """The cells of a filter. More see finer detail, but not as far."""
    context: float = within(1.14, 0.5, 3)
    """The side of the region that a filter covers, over the side of the box."""
    least_support: float = within(21.0, 4, 200)
    """A filter covers at least this many pixels each way, so a small object has more context."""
    bell: float = within(0.9, 0.5, 5)
    """The width, in places, of the response that the object should give."""
    floor: float = within(0.047, 0.01, 0.5)
    """The response that the background may give without being learnt against."""
    focus: float = within(0.75, 0.2, 10)
    """The width, in half sides, of the middle part of the object from which most is learnt."""
    ridge: float = within(0.64, 0.01, 100)
    """Higher, rare channels are raised less."""
    sharpening: float = within(0.24, 0, 0.9)
    """Higher, fine detail counts more than coarse."""
    inertia: float = within(4000.0, 0, 1e6)
    """Higher, the filter learns less from each frame."""
    first_steps: int = Field(default=8, ge=1, le=50)
    """Steps of training on the first frame."""
    decay: float = within(0.0023, 0, 0.5)
    """The share of the filter that is forgotten in a frame."""
    lasting_rate: float = share(0.25)
    """How far the lasting filter moves toward the filter at each of its updates."""
    colour_say: float = within(0.2, 0, 5)
    """The weight of the object's colours beside the filter's response."""
    far_merit: float = share(0.32)
    """The share of its score that a place keeps when it is far from where the object should be."""
    rival_distance: float = within(4.2, 1, 20)
    """How many places from the best one a rival must be."""


class ShapeOptions(Options):
    """The templates, and the estimates of size and aspect."""

    template_context: float = within(1.24, 1.1, 3)
    """The side of the region that a template covers, over the side of the box."""
    template_focus: float = within(1.0, 0.2, 10)
    """The width, in half sides, of the middle part of a template that counts most."""
    template_rate: float = share(0.09)
    """How far the template moves toward the picture at each of its updates."""
    lasting_template_rate: float = share(0.2)
    """How far the lasting template moves toward the template at each of its updates."""
    lasting_share: float = share(0.3)
    """The lasting template's share of what the picture is aligned with."""
    first_share: float = share(0.4)
    """The first frame's share, while the object looks just as it did there."""
    colour_share: float = within(0.65, 0, 4)
    """The weight of colours beside edges in the alignment."""
    tolerance: float = within(0.52, 0.01, 100)
    """Higher, cells that differ much from the template are discounted less."""
    damping: float = within(0.031, 0.001, 10)
    """Higher, the box moves less along the object's edges."""
    place_gain: float = within(0.43, 0, 2)
    scale_gain: float = within(0.66, 0, 2)
    aspect_gain: float = within(0.41, 0, 2)
    """How much of the alignment's move, growth and stretch the box takes in a frame."""
    audit_above: float = within(0.35, 0, 2)
    """A box of another size is taken if it is this like the first frame's. 2 turns that off."""
    audit_margin: float = within(0.08, 0, 2)
    """It must also be more like it, by this much, than the followed box."""
    blob_least: float = within(0.34, 0, 0.95)
    """The chance of belonging above which a cell is part of the blob of the object's colours."""
    blob_power: float = within(0.68, 0.01, 5)
    """Higher, the blob counts only when it stands out clearly."""
    blob_place_gain: float = share(0.12)
    blob_scale_gain: float = share(0.075)
    blob_aspect_gain: float = share(0.06)
    """How much of the blob's move, growth and stretch the box takes in a frame."""
    blob_need: float = share(0.5)
    """How much higher those are while the template does not match, and lower while it does."""
    swelling: float = within(0.0035, 0, 0.1)
    """How much the box grows in a frame while the template does not match."""
    scale_pull: float = share(0.00052)
    aspect_pull: float = share(0.0055)
    """How much of the way back to its first size and aspect the box goes in a frame."""


class JuryOptions(Options):
    """What a box's quality is made of. It is about 1 while the object looks as it usually does."""

    filter_vote: float = share(0.32)
    lasting_vote: float = share(0.13)
    template_vote: float = share(0.094)
    colour_vote: float = share(0.12)
    kinship_vote: float = share(0.2)
    """The weights of the two filters, the lasting template, and the colours' two cues."""
    parts_vote: float = share(0.11)
    """0 turns the part model off: everything is then taken to be in view."""
    code_vote: float = share(0.27)
    """0 turns the AdaSR code off."""
    look_alike_vote: float = share(0.099)
    """For being nearer to the object's code than to the samples of its look-alikes."""
    usual_rate: float = share(0.021)
    """How fast what is usual follows the latest frame."""
    unsure_habit: float = share(0.72)
    """The share of that rate at which sightings that are not sure become usual."""
    best_cue: float = within(1.18, 1, 10)
    """The most that one cue may count, over its usual value."""
    plain_above: float = within(0.8, 0, 2)
    """A response of this share of the usual one needs no wider look."""
    cover_guard: float = within(1.1, 0, 10)
    """Learning slows by the share of parts in view, to this power."""


class FusedOptions(CellOptions, FilterOptions, ShapeOptions, JuryOptions):
    momentum: float = share(0.52)
    """The share of the predicted move by which the window is moved."""
    spread: float = within(3.2, 0.5, 100)
    """How far, in places, an object is likely to be from where it should be."""
    stir_spread: float = within(1.8, 0, 10)
    """How much that grows for each place by which it has lately been off."""
    calm_stir: float = within(1.0, 0, 100)
    calm_quality: float = within(0.85, 0, 2)
    """An object that has lately been off by less, and had more quality, gets a smaller window."""
    rival_above: float = share(0.72)
    """A rival with this share of the best place's merit is judged too."""
    rival_margin: float = within(0.14, 0, 2)
    """The quality by which it must be the better."""
    sure_above: float = within(0.78, 0, 2)
    """The quality from which a sighting is sure, and goes into the lasting memory."""
    search_below: float = within(0.71, 0, 2)
    """The quality below which the object is also looked for elsewhere."""
    unsure_rate: float = share(0.7)
    """The share of the usual learning that a sighting of that quality gets."""
    lost_below: float = within(0.49, 0, 2)
    """The quality below which an object that is being followed is not found."""
    shock: float = share(0.3)
    """Nor is it found when the quality falls by this share at once."""
    regain_above: float = within(0.73, 0, 2)
    """The quality that a missed object needs, or one that is found by a search."""
    least_regain: float = within(0.56, 0, 2)
    clutter_margin: float = within(0.22, 0, 2)
    impostor_margin: float = within(0.03, 0, 2)
    """Down to the first of these, less will do, if it is this much more than the place has had
    without the object, and than the scene's look-alikes have had."""
    grace: float = within(0.2, 0.001, 10)
    """The seconds unseen over which the first of those limits becomes the second."""
    probation: float = within(2.0, 0, 60)
    probation_below: float = within(0.95, 0, 2)
    """For so many seconds after a find of less than this quality, the search goes on. The lasting
    memories wait meanwhile."""
    impostor_share: float = within(1.0, 0, 2)
    """A distant place needs this share of the quality that the scene's look-alikes have had."""
    lead_above: float = within(0.44, 0, 2)
    """A searched place is judged if its merit is this share of the object's usual response."""
    jump_margin: float = within(0.12, 0, 2)
    """The quality by which a searched place must beat the followed one."""
    toll: float = within(0.08, 0, 1)
    """The quality that a searched place loses for each doubling of its distance, in spreads."""
    roaming: float = within(0.5, 0, 100)
    """By how many spreads that unit grows for each frame of doubt."""
    confidence_weights: ConfidenceWeights = (
        -3.2, -4.09, 0.46, -0.24, 3.31, -0.61, 0.47, -3.41, 1.2, 0.1, -0.08, 0.6, -2.59, -0.96,
        0.64, 1.16, 1.65, 1.17, -0.24, 3.26, 0.05,
    )  # fmt: skip
