"""The networks that this machine has: the built-in ones, and detectors that its operator added."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from tracker_core.errors import InvalidInputError, MissingWeightsError
from tracker_core.networks.weights import (
    BUILT_IN,
    PEOPLE_VEHICLES,
    Kind,
    model_folder,
    require_weights,
)

Layout = Literal["yolov5", "yolov8", "end-to-end", "yolov7-nms", "yolox", "yolox-decoded"]
"""How a YOLO network takes its pixels and gives its boxes."""

NAME_PATTERN = r"^[a-z0-9]([a-z0-9._-]{0,62}[a-z0-9])?$"
"""A detector's name. It is also a folder's, so it has no capitals, which some disks ignore."""
MOTION = "motion"
"""The one detector that is no network."""
DESCRIPTION = "detector.json"
_VERSION = 1


@dataclass(frozen=True, slots=True)
class Model:
    """A detector, or another network, that a machine has or can install."""

    name: str
    kind: Kind
    installed: bool
    labels: tuple[str, ...] = ()
    """The labels that a detector gives to its tracks."""
    default: bool = False
    """Whether the console and `keepsight camera` use this detector when nothing else is given."""


@dataclass(frozen=True, slots=True)
class AddedDetector:
    """What is stored beside an operator's network, so that it can be listed without the runtime."""

    layout: Layout
    labels: tuple[str, ...]
    width: int
    height: int
    sha256: str
    """The checksum of the network's files, joined."""

    def to_bytes(self) -> bytes:
        return json.dumps({"version": _VERSION, **asdict(self)}, indent=1).encode()


def list_models() -> list[Model]:
    """`motion`, every built-in network, and the added detectors in the order of their names."""
    models = [Model(MOTION, "detector", True, (MOTION,))]
    models += [Model(it.name, it.kind, it.installed, it.labels) for it in BUILT_IN.values()]
    for name in _added_names():
        try:
            models.append(Model(name, "detector", True, read_added(name).labels))
        except MissingWeightsError:
            models.append(Model(name, "detector", False))
    default = default_detector()
    return [replace(model, default=model.name == default) for model in models]


def default_detector() -> str:
    """`people-vehicles` where its weights are installed, and `motion` elsewhere."""
    return PEOPLE_VEHICLES.name if PEOPLE_VEHICLES.installed else MOTION


def detector_labels(name: str) -> tuple[str, ...]:
    """A detector's class names. Raises `MissingWeightsError` unless it is installed."""
    if name == MOTION:
        return (MOTION,)
    if name == PEOPLE_VEHICLES.name:
        require_weights(name)
        return PEOPLE_VEHICLES.labels
    return read_added(name).labels


def check_labels(name: str, known: Sequence[str], wanted: Sequence[str] | None) -> None:
    """Raises `InvalidInputError` if the detector `name` does not know every wanted label."""
    if unknown := sorted(set(wanted or ()) - set(known)):
        raise InvalidInputError(
            f"The detector {name!r} has no label {unknown[0]!r}. Choose among {', '.join(known)}."
        )


def added_folder(name: str) -> Path:
    return model_folder() / "detectors" / name


def read_added(name: str) -> AddedDetector:
    """The description of an added detector. Raises `MissingWeightsError`."""
    if name not in _added_names():
        known = ", ".join([MOTION, PEOPLE_VEHICLES.name, *_added_names()])
        raise MissingWeightsError(
            f"No detector is named {name!r}. Choose one of {known}, "
            "or add your own with `keepsight models add NAME FILE`."
        )
    with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
        fields = json.loads((added_folder(name) / DESCRIPTION).read_bytes())
        if fields.pop("version") == _VERSION and fields["layout"] in get_args(Layout):
            return AddedDetector(**fields | {"labels": tuple(fields["labels"])})
    raise damaged(name)


def damaged(name: str) -> MissingWeightsError:
    return MissingWeightsError(
        f"The detector {name!r} cannot be read: it is damaged, or from a later release. "
        f"Add it again with `keepsight models add {name} FILE`."
    )


def _added_names() -> list[str]:
    names = (path.parent.name for path in added_folder("").glob(f"*/{DESCRIPTION}"))
    return sorted(name for name in names if re.fullmatch(NAME_PATTERN, name))
