"""The options of the `parts` engine."""

from pydantic import Field

from tracker_core.appearance.options import PatchOptions
from tracker_core.engines.search_options import Pull, PullRadius, ScaleRate, SearchOptions
from tracker_core.options import within


class PartsOptions(PatchOptions, SearchOptions):
    """A box's appearance error is the share of the object's mean score that the box lacks."""

    pull: Pull = 0.3
    pull_radius: PullRadius = 0.25
    scale_rate: ScaleRate = 0.15
    least_margin: int = within(4, 1, 47)
    """The fewest steps that the coarse vote map has each way from its centre."""
    most_margin: int = within(47, 1, 100)
    """The most steps that the coarse vote map has each way. It bounds the cost for thin boxes."""
    close_voters: int = within(9, 1, 16)
    """How many patches' votes are averaged while the best peak's place and size are refined."""
    lost_above: float = Field(default=0.5, gt=0, le=2)
    """The appearance error at which a tracked object is missed."""
    regain_below: float = Field(default=0.35, gt=0, le=2)
    """The appearance error below which a missed object is found again."""
    leap_below: float = Field(default=0.12, gt=0, le=2)
    """The appearance error allowed far from the prediction, where clutter is likelier."""
    leap_distance: float = Field(default=0.3, gt=0, le=10)
    """The distance, in object sizes, at which the allowed error is halfway to `leap_below`."""
