"""What Han et al. leave open about HOGC. Apart from `hogc.py` so that it loads without Numba."""

from pydantic import Field

from tracker_core.options import Options


class HogcOptions(Options):
    colour_weight: float = Field(default=0.3, ge=0, le=1)
    """Colour's share of a feature's squared length; gradients have the rest."""
    by_magnitude: bool = True
    """Weight each pixel's orientation by its gradient's length. Off, pixels are counted."""
    soft_bins: bool = True
    """Share each value between its two nearest bins."""
    square_root: bool = True
    """Take the root of each bin, so that a few full bins do not drown the others."""
