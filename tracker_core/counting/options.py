"""The tuned constants of counting."""

from typing import NamedTuple


class CountingOptions(NamedTuple):
    margin: float = 0.15
    """How far past a line, or out of a zone, a track must be to count, in units of its size.

    A box that jitters by less causes no events.
    """
    least_margin_pixels: float = 2.0
    visit_ends_after: float = 3.0
    """Seconds unseen after which a track has left its zones. Until then it may only be hidden."""


OPTIONS = CountingOptions()
