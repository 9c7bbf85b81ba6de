"""The ways of deciding identity, by their names in a session's settings."""

from collections.abc import Callable

from tracker_core.appearance.classifiers import AdasraGalleries, SrcGalleries
from tracker_core.appearance.gallery import CombinedGalleries
from tracker_core.appearance.options import ClassifierOptions, CombinedOptions
from tracker_core.appearance.protocol import Appearance

_METHODS: dict[str, Callable[[], Appearance]] = {
    "combined": lambda: CombinedGalleries(CombinedOptions()),
    "adasra": lambda: AdasraGalleries(ClassifierOptions()),
    "src": lambda: SrcGalleries(ClassifierOptions()),
}


def create_appearance(identity: str = "combined") -> Appearance:
    """Empty galleries for a session. Each kind can `restore` what another has saved."""
    return _METHODS[identity]()
