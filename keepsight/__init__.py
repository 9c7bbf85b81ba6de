"""Keepsight's public names: the library's `Tracker`, the service's `Client`, and their values.

Each is loaded at its first use, so a program that only calls a server loads neither Numba nor
OpenCV, and one that only tracks loads no HTTP client.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from service.client import *  # noqa: F403
    from tracker_core import *  # noqa: F403
else:
    _HOMES = "tracker_core", "service.client"

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return __dir__()
        # Tools probe modules for special names, which should not load anything.
        for home in map(import_module, () if name.startswith("_") else _HOMES):
            if name in home.__all__:
                return getattr(home, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({name for home in _HOMES for name in import_module(home).__all__})
