"""The options of the `adasr` engine."""

from pydantic import Field

from tracker_core.appearance.options import SampleOptions
from tracker_core.engines.search_options import SearchOptions
from tracker_core.options import share, within


class AdasrOptions(SampleOptions, SearchOptions):
    """A box's appearance error is 0 at the object's mean cosine, and 1 at the background's."""

    code_weight: float = share(0.005)
    """The weight of eq. 7's distance between codes, against that of the cosine between features."""
    exhaustive: bool = False
    """Code every candidate, four pixels of the resampled window apart, and not a shortlist."""
    rebuild: bool = False
    """Draw a whole new sample set at each update (step 4.2), instead of replacing one sample."""
    lost_above: float = Field(default=0.35, gt=0, le=10)
    """The appearance error at which a tracked object is missed."""
    regain_below: float = Field(default=0.25, gt=0, le=10)
    """The appearance error below which a missed object is found again."""
    # One histogram of a whole box slides onto a neighbour more readily than patches do.
    following_identity: float = within(0.36, -2, 2)
    near_identity: float = within(0.55, -2, 2)
    relit_confidence: float = share(0.6)
    """The confidence of an object that is known only by its edges, after a change of light."""
    core: float = within(0.8, 0.4, 1)
    """The share of the box's side that samples describe. Its rim is mostly background."""
    usual_rate: float = share(0.05)
    """The learning rate of the object's mean cosine, and of the background's mean feature."""
    initial_cosine: float = share(0.99)
    """The object's mean cosine to its template, before there is any to measure."""
    least_separation: float = Field(default=0.005, gt=0, le=1)
    """The floor on the gap between the object's mean cosine and the background's."""
