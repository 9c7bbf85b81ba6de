"""The options of the AdaSR model and of the engine that searches with it."""

from pydantic import Field

from tracker_core.engines.search_options import SearchOptions
from tracker_core.features.hogc_options import HogcOptions


class SampleOptions(HogcOptions):
    """The sample set, its codes and their Kalman filter."""

    samples: int = Field(default=64, ge=8, le=400)
    """The size of the sample set."""
    object_share: float = Field(default=0.4, gt=0, le=1)
    """The share of the set that is drawn from samples which overlap the object by over half."""
    tolerance: float = Field(default=0.1, ge=0.001, le=1)
    """The error that a code may leave (ε of eq. 4)."""
    most_nonzero: int = Field(default=12, ge=1, le=40)
    """The most samples that one code may use."""
    signed: bool = False
    """Allow negative coefficients."""
    replace_every: int = Field(default=20, ge=1, le=1_000_000)
    """Frames between two replacements of a sample by the latest result."""
    code_noise: float = Field(default=1e-3, ge=0, le=1e6)
    """How far the code wanders in a frame, as a share of a measured code's variance."""
    code_rate_noise: float = Field(default=0.0, ge=0, le=1e6)
    """The same for the code's rate of change."""


class AdasrOptions(SampleOptions, SearchOptions):
    code_weight: float = Field(default=0.005, ge=0, le=1)
    """The weight of eq. 7's distance between codes, against that of likeness between features."""
    exhaustive: bool = False
    """Code every candidate, four pixels of the resampled window apart, and not a shortlist."""
    rebuild: bool = False
    """Draw a whole new sample set at each update (step 4.2), instead of replacing one sample."""
    lost_above: float = Field(default=0.35, gt=0, le=10)
    """How far the look may move, from the usual (0) to the background (1), and be found."""
    regain_below: float = Field(default=0.25, gt=0, le=10)
    """The same, once it has been missed."""
    core: float = Field(default=0.8, ge=0.4, le=1)
    """The share of the box's side that samples describe. Its rim is mostly background."""
    usual_rate: float = Field(default=0.05, ge=0, le=1)
    """How fast the usual likeness, and the background's feature, follow the latest frame."""
