"""The options of the search that the papers' two engines share."""

from typing import Annotated

from pydantic import Field

from tracker_core.options import Options

Pull = Annotated[
    float,
    Field(
        ge=0,
        le=2,
        description="What a place gains in score for being where the object was predicted.",
    ),
]
PullRadius = Annotated[
    float,
    Field(
        ge=0.05,
        le=2,
        description="The distance, in object sizes, at which half of the pull is left.",
    ),
]
ScaleRate = Annotated[
    float, Field(ge=0, le=1, description="The share of the best change of size that a frame takes.")
]


class SearchOptions(Options):
    reach: float = Field(default=0.8, ge=0.2, le=1.5)
    """How far the search goes each way, in object sizes."""
    momentum: float = Field(default=0.7, ge=0, le=1)
    """The share of the predicted motion by which the search moves."""
    pull: Pull = 0.01
    pull_radius: PullRadius = 0.5
    shortlist: int = Field(default=3, ge=1, le=30)
    """How many of the best places get a sparse code."""
    scale_step: float = Field(default=0.05, gt=0, le=0.2)
    """How much larger and smaller the boxes are that the search over scale tries."""
    scale_rate: ScaleRate = 0.2
    aspect_rate: float = Field(default=0.05, ge=0, le=1)
    """The same as `scale_rate`, for the box's shape. Both papers keep size and shape: 0."""
    anchor: float = Field(default=0.3, ge=0, le=1)
    """The first frame's share of the look that is searched for. It resists drift."""
