"""The options of the part model and of the engine that searches with it."""

from typing import Literal

from pydantic import Field

from tracker_core.engines.search_options import Pull, PullRadius, ScaleRate, SearchOptions
from tracker_core.options import Options


class PatchOptions(Options):
    """The patches, their templates and the update of those."""

    grid: int = Field(default=3, ge=1, le=4)
    """Patches along each side. 1 is a single template of the whole object."""
    patch_size: int = Field(default=20, ge=4, le=32, multiple_of=4)
    """Pixels along each side of a patch."""
    context: float = Field(default=1.1, ge=0.5, le=2)
    """The side of the region that the patches cover, over the side of the box."""
    tint: float = Field(default=1.5, ge=0, le=10)
    """How much of the hue that sets the object apart is mixed into grey."""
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
    contrast_weight: float = Field(default=1.0, ge=0, le=4)
    """How much a vote falls when its patch has more or less contrast than usual."""
    weight_rule: Literal["ratio", "exponential", "coefficient"] = "ratio"
    """A template's weight: by eq. 4, by the text's exponential, or by its coefficient alone."""
    weight_rate: float = Field(default=0.05, gt=0, le=1)
    """How fast weights, and each patch's usual vote, follow the latest frame."""
    replace_below: float = Field(default=0.9, ge=0, le=1)
    """A patch replaces its lightest template when its vote is below this. 0 never updates."""
    replace_every: int = Field(default=3, ge=1, le=1000)
    """Frames between two chances for a patch to replace a template. Patches take turns."""
    usual_ceiling: float = Field(default=0.7, gt=0, le=1)
    """The highest usual vote, so that an object at rest is not missed as soon as it stirs."""
    covered_below: float = Field(default=0.6, ge=0, le=1)
    """A patch is covered, and learns nothing, below this share of its usual vote."""


class PartsOptions(PatchOptions, SearchOptions):
    pull: Pull = 0.3
    pull_radius: PullRadius = 0.25
    scale_rate: ScaleRate = 0.15
    close_voters: int = Field(default=9, ge=1, le=16)
    """Takes the place of `voters` when the winning place is refined and its size is chosen."""
    lost_above: float = Field(default=0.5, gt=0, le=2)
    """The share of its usual score that the object may lose and still be found."""
    regain_below: float = Field(default=0.35, gt=0, le=2)
    """The same, once it has been missed."""
    leap_below: float = Field(default=0.12, gt=0, le=2)
    """The same, far from where it was predicted. Clutter there is likelier than a leap."""
