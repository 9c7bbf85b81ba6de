"""The tuned constants of counting. A track's size is the root of its box's area."""

from typing import NamedTuple


class CountingOptions(NamedTuple):
    margin: float = 0.15
    """How far past a line, or out of a zone, a track must be to count, in units of its size.

    A box that jitters by less causes no events.
    """
    least_margin_pixels: float = 2.0
    visit_ends_after: float = 3.0
    """Seconds unseen after which a track has left its zones. Until then it may only be hidden."""
    jump: float = 0.25
    """How far from where it was expected, in units of its size, a box is a possible outlier."""
    jump_seconds: float = 0.25
    jump_sightings: int = 4
    """A jump is believed once it has lasted for `jump_seconds`, or for this many more sightings."""
    border: float = 0.1
    """How near the picture's border, in units of its size, a box touches it."""
    entry_travel: float = 0.25
    entry_seconds: float = 2.0
    """A track that starts at the border has come from outside if it moves `entry_travel` of its
    size inward within this time."""
    drift_seconds: float = 0.3
    """The time over which the motion of a track that may be going out is averaged."""
    exit_speed: float = 0.2
    """A track that is lost at the border has gone out if it moved outward at this many of its
    sizes a second."""
    return_reach: float = 2.0
    """A track that returns further than this many of its sizes from where it went out has gone
    round, and has crossed nothing on its way."""
    pause_seconds: float = 2.0
    """An interval of over this, and over two usual ones, is a pause: heat maps leave it out."""
    speed_seconds: float = 0.5
    """The age at which a sighting has 1/e of its weight in a speed on the ground."""
    least_speed_spread: float = 0.05
    """The standard deviation of sightings' times, in seconds, from which they give a speed."""


OPTIONS = CountingOptions()
