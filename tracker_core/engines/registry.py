"""Engines by name. Each is imported at first use, and its options before its kernels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, cast, get_args

from tracker_core.arrays import Arrays
from tracker_core.options import Options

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


def save_model(model: Any) -> Arrays:
    """The arrays of any engine's model, by their stored names."""
    if not isinstance(model, dict):
        return cast(Arrays, model.save())
    return {name: array for name, array in model.items() if name[0] != "_"}


def restore_model(name: EngineName, options: dict[str, object], arrays: Arrays) -> Any:
    """The inverse of `save_model`. Needs no weights. Raises `ValueError`."""
    if name in ("fused", "neural"):
        return arrays
    model_type = getattr(
        import_module(f"tracker_core.engines.{name}.model"), f"{name.title()}Model"
    )
    return model_type.restore(arrays, options_type(name).model_validate(options))
