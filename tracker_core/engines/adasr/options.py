"""The options of the AdaSR model and of the engine that searches with it."""

from pydantic import Field

from tracker_core.features.hogc_options import HogcOptions


class SampleOptions(HogcOptions):
    """The sample set, its codes and their Kalman filter."""

    samples: int = Field(default=64, ge=8, le=2000)
    """The size of the sample set."""
    object_share: float = Field(default=0.4, gt=0, le=1)
    """The share of the set that is drawn from samples which overlap the object by over half."""
    tolerance: float = Field(default=0.1, ge=0.001, le=1)
    """The error that a code may leave (ε of eq. 4)."""
    most_nonzero: int = Field(default=12, ge=1, le=120)
    """The most samples that one code may use."""
    signed: bool = False
    """Allow negative coefficients."""
    replace_every: int = Field(default=20, ge=1, le=1_000_000)
    """Frames between two replacements of a sample by the latest result."""
    code_noise: float = Field(default=1e-3, ge=0, le=1e6)
    """How far the code wanders in a frame, as a share of a measured code's variance."""
    code_rate_noise: float = Field(default=0.0, ge=0, le=1e6)
    """The same for the code's rate of change."""


class AdasrOptions(SampleOptions):
    shortlist: int = Field(default=4, ge=1, le=300)
    """How many candidates, the nearest in feature space, are coded and compared by eq. 7."""
    lost_below: float = Field(default=0.85, ge=0, le=1)
    """The likeness below which the object is not found."""
