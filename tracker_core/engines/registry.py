"""Engines by name. Each is imported at first use, and its options before its kernels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, cast, get_args

from tracker_core.arrays import Arrays
from tracker_core.options import Options

if TYPE_CHECKING:  # The protocol imports OpenCV.
    from tracker_core.engines.protocol import Engine, StoredModel

EngineName = Literal["fused", "neural", "adasr", "parts"]
ENGINE_NAMES: tuple[EngineName, ...] = get_args(EngineName)


def options_type(name: EngineName) -> type[Options]:
    """The class of an engine's options. Loads neither Numba nor OpenCV."""
    return cast(type[Options], _class_of(name, "options"))


def create_engine(name: EngineName, options: dict[str, object]) -> Engine:
    """The engine, with its defaults changed by `options`."""
    return cast("Engine", _class_of(name, "engine")(options_type(name).model_validate(options)))


def save_model(model: StoredModel) -> Arrays:
    """The arrays of any engine's model, by their stored names."""
    return model.save()


def restore_model(name: EngineName, options: dict[str, object], arrays: Arrays) -> StoredModel:
    """The inverse of `save_model`. Needs no weights. Raises `ValueError`."""
    model_type: type[StoredModel] = _class_of(name, "model")
    return model_type.restore(arrays, options_type(name).model_validate(options))


def _class_of(name: EngineName, role: str) -> Any:
    """For the engine `fused` and the role `model`, the class `FusedModel` in `fused/model.py`."""
    module = import_module(f"tracker_core.engines.{name}.{role}")
    return getattr(module, f"{name.title()}{role.title()}")
