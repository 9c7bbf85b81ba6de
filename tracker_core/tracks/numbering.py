"""Who gives new tracks their ids."""

from tracker_core.values import Box


class Numbering:
    """Counts up from 1. A subclass can make a run agree with an earlier one of the same clip."""

    def admits(self, box: Box) -> bool:
        """Whether a detected track may be confirmed at `box`. If not, it stays tentative."""
        return True

    def id_at(self, box: Box, highest: int) -> int:
        """An id never given before, for a track at `box`. `highest` is the highest so far."""
        return highest + 1
