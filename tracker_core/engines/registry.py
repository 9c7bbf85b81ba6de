"""Engines by name. Each is imported at first use, and its options before its kernels."""

from importlib import import_module
from typing import TYPE_CHECKING, Literal, cast, get_args

from tracker_core.engines.options import Options

if TYPE_CHECKING:  # The protocol imports OpenCV.
    from tracker_core.engines.protocol import Engine

EngineName = Literal["fused", "neural", "adasr", "parts"]
ENGINE_NAMES: tuple[EngineName, ...] = get_args(EngineName)


def options_type(name: EngineName) -> type[Options]:
    """The model of an engine's options. Loads neither Numba nor OpenCV."""
    module = import_module(f"tracker_core.engines.{name}.options")
    return cast(type[Options], getattr(module, f"{name.title()}Options"))


def create_engine(name: EngineName, options: dict[str, object]) -> "Engine":
    """The engine, with its defaults changed by `options`."""
    module = import_module(f"tracker_core.engines.{name}.engine")
    engine_type = getattr(module, f"{name.title()}Engine")
    return cast("Engine", engine_type(options_type(name).model_validate(options)))
