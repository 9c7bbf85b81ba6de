"""The options of the part model and of the engine that searches with it."""

from typing import Annotated, Literal

from pydantic import Field

from tracker_core.engines.options import Options
from tracker_core.engines.search_options import Pull, PullRadius, ScaleRate, SearchOptions

Tint = Annotated[
    float,
    Field(
        ge=0,
        le=10,
        description="How much of the hue that sets the object apart is mixed into grey.",
    ),
]
ContrastWeight = Annotated[
    float,
    Field(ge=0, le=4, description="How much a vote falls when its patch's contrast is unusual."),
]
UsualCeiling = Annotated[
    float,
    Field(
        gt=0,
        le=1,
        description="Caps usual votes, so that an object at rest is not missed when it stirs.",
    ),
]


class PatchOptions(Options):
    """The patches, their templates and the update of those."""

    grid: int = Field(default=3, ge=1, le=4)
    """Patches along each side. 1 is a single template of the whole object."""
    patch_size: int = Field(default=20, ge=4, le=32, multiple_of=4)
    """Pixels along each side of a patch."""
    context: float = Field(default=1.1, ge=0.5, le=2)
    """The side of the region that the patches cover, over the side of the box."""
    tint: Tint = 0.0
    templates: int = Field(default=8, ge=6, le=20)
    """Templates for each patch."""
    penalty: float = Field(default=0.1, ge=0.001, le=1)
    """λ of eq. 3. Lower, the trivial templates take over more of a patch."""
    rounds: int = Field(default=2, ge=1, le=50)
    """Rounds of the solver."""
    negative_trivial: bool = True
    """Use [I, -I] as trivial templates, so that an occluder may be darker than the object."""
    voters: int = Field(default=6, ge=1, le=16)
    """How many of the best patches' votes are averaged. 1 is the paper's maximum."""
    contrast_weight: ContrastWeight = 0.0
    weight_rule: Literal["ratio", "exponential", "coefficient"] = "ratio"
    """A template's weight: by eq. 4, by the text's exponential, or by its coefficient alone."""
    weight_rate: float = Field(default=0.05, gt=0, le=1)
    """How fast weights, and each patch's usual vote, follow the latest frame."""
    replace_below: float = Field(default=0.9, ge=0, le=1)
    """A patch replaces its lightest template when its vote is below this. 0 never updates."""
    replace_every: int = Field(default=9, ge=1, le=1000)
    """Frames between two chances for a patch to replace a template. Patches take turns."""
    usual_ceiling: UsualCeiling = 1.0
    covered_below: float = Field(default=0.45, ge=0, le=1)
    """A patch is covered, and learns nothing, below this share of its usual vote."""


class PartsOptions(PatchOptions, SearchOptions):
    """A model that must also find the object needs more than one that only judges boxes."""

    tint: Tint = 1.2
    contrast_weight: ContrastWeight = 1.0
    usual_ceiling: UsualCeiling = 0.7
    pull: Pull = 0.3
    pull_radius: PullRadius = 0.25
    scale_rate: ScaleRate = 0.15
    close_voters: int = Field(default=9, ge=1, le=16)
    """Takes the place of `voters` when the winning place is refined and its size is chosen."""
    lost_above: float = Field(default=0.5, gt=0, le=2)
    """The share of its usual score that the object may lose and still be found."""
    regain_below: float = Field(default=0.35, gt=0, le=2)
    """The same, once it has been missed."""
