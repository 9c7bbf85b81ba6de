"""The warning type, for the modules that still import it from here."""

from tracker_core import Caution

__all__ = ["Caution"]
