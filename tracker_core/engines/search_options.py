"""The options of the search that the papers' two engines share."""

from typing import Annotated

from pydantic import Field

from tracker_core.engines.signature_options import SignatureOptions
from tracker_core.options import share, within

Pull = Annotated[
    float,
    Field(
        ge=0,
        le=2,
        description="The motion prior's weight: what a candidate gains at the predicted place.",
    ),
]
PullRadius = Annotated[
    float,
    Field(
        ge=0.05,
        le=2,
        description="The distance, in object sizes, at which the motion prior has halved.",
    ),
]
ScaleRate = Annotated[
    float, Field(ge=0, le=1, description="The share of the best change of size that a frame takes.")
]


class IdentityCheckOptions(SignatureOptions):
    """Telling the object from strangers, and from itself in another light."""

    following_identity: float = within(0.3, -2, 2)
    """The identity score that a followed box needs."""
    leaving_identity: float = within(0.5, -2, 2)
    """The identity score that a followed box needs at the frame's edge."""
    return_identity: float = within(0.85, -2, 2)
    """The identity score that is needed once the object has been missed at the frame's edge."""
    edge_margin: float = within(0.2, 0, 2)
    """The gap to the frame's edge, in a box's sides, below which its object may be leaving."""
    edge_views: int = within(4, 0, 1000)
    """The number of views after which the signature learns no more at the frame's edge."""
    view_share: float = within(0.9, 0.1, 1)
    """The share of a box's side that is compared with the last sighting, to detect a lamp."""
    relit_step: float = within(0.1, 0, 10)
    """The least change in the logarithm of a box's brightness that counts as another light."""
    relit_black: float = within(12.0, 1, 255)
    """Added to grey levels before their logarithm, so that noise in the dark makes no edges."""
    relit_edges: float = within(0.7, 0, 2)
    """The least cosine between the edges of a relit object and those of its last sighting."""

    # Colours alone make up the score here, so it is higher than in `fused`.
    near_identity: float = within(0.4, -2, 2)
    far_identity: float = within(0.8, -2, 2)


class SearchOptions(IdentityCheckOptions):
    reach: float = within(0.8, 0.2, 1.5)
    """The radius of the search area, in object sizes."""
    momentum: float = share(0.7)
    """The share of the predicted motion by which the search area moves."""
    sweep_step: float = within(1.5, 0, 4)
    """How far from a missed object's last place the search also goes, in search radii."""
    pull: Pull = 0.01
    pull_radius: PullRadius = 0.5
    shortlist: int = within(3, 1, 30)
    """How many of the highest peaks get a sparse code."""
    scale_step: float = Field(default=0.05, gt=0, le=0.2)
    """How much larger and smaller the boxes are that the search over scale tries."""
    scale_rate: ScaleRate = 0.2
    aspect_rate: float = share(0.05)
    """The share of the best change of aspect ratio that a frame takes. Both papers have 0."""
    smallest_side: float = within(4.0, 1, 100)
    """The side, in pixels, below which the search over scale does not shrink a box."""
    least_inside: float = share(0.1)
    """The share of a box's width, and of its height, that must be in the frame to be found."""
    anchor: float = share(0.3)
    """The first frame's share of the template that is searched for. It resists drift."""
