"""An operator's own YOLO-family detectors: checking and storing an ONNX file, and loading it."""

import ast
import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from tracker_core.errors import InvalidInputError
from tracker_core.networks import catalogue, runtime
from tracker_core.networks.catalogue import AddedDetector
from tracker_core.networks.install import write_files
from tracker_core.networks.runtime import Graph
from tracker_core.networks.weights import BUILT_IN
from tracker_core.networks.yolo import YoloNetwork, compile_yolo, probe, recognise

_FILES = "network.xml", "network.bin"
_USUAL_SIZE = 640, 640
_LARGEST_SIDE = 4096
_LONGEST_LABEL = 200
_MOST_LOADED = 8


def add_detector(
    name: str,
    file: Path | str,
    labels: Sequence[str] | None = None,
    size: tuple[int, int] | None = None,
) -> AddedDetector:
    """Install a YOLO-family ONNX file as the detector `name`, in place of any of that name.

    `labels` are its class names, in order, where the file has none or others are wanted. `size` is
    the width and height at which to run a file that was exported without a fixed one.

    Raises `InvalidInputError`, and then installs nothing, unless the network runs and its layout is
    recognised.
    """
    _check_name(name)
    Path(file).open("rb").close()  # The runtime's own message for a missing file hides the cause.
    try:
        graph = _read(Path(file))
        _check_outputs(graph)
        labels, size = _labels(graph, labels), _size(graph, size)
        output = compile_yolo(graph, "yolov8", size).run(probe(size))[0]
        layout = recognise(output, size, len(labels))
    except InvalidInputError as error:
        raise InvalidInputError(f"Cannot add {file}: {error}.") from None
    except RuntimeError as error:
        cause = str(error).strip().splitlines()[-1]
        raise InvalidInputError(f"Cannot add {file}: it does not run. {cause}") from error
    contents = runtime.save_graph(graph)
    added = AddedDetector(layout, labels, *size, _checksum(contents))
    files = dict(zip(_FILES, contents, strict=True)) | {catalogue.DESCRIPTION: added.to_bytes()}
    write_files(catalogue.added_folder(name), files)
    return added


def load_added(name: str) -> YoloNetwork:
    """The added detector of this name, as it is now. Raises `MissingWeightsError`."""
    added = catalogue.read_added(name)
    return _load(catalogue.added_folder(name), added)


@lru_cache(_MOST_LOADED)
def _load(folder: Path, added: AddedDetector) -> YoloNetwork:
    with suppress(OSError):
        contents = [(folder / file).read_bytes() for file in _FILES]
        if _checksum(contents) == added.sha256:
            graph = runtime.read_graph(*contents)
            return YoloNetwork(graph, added.layout, added.labels, (added.width, added.height))
    raise catalogue.damaged(folder.name)


def _checksum(contents: Sequence[bytes]) -> str:
    digest = hashlib.sha256()
    for content in contents:
        digest.update(content)
    return digest.hexdigest()


def _check_name(name: str) -> None:
    if name == catalogue.MOTION or name in BUILT_IN:
        raise InvalidInputError(f"The name {name!r} is built in. Choose another.")
    if not re.fullmatch(catalogue.NAME_PATTERN, name):
        raise InvalidInputError(
            f"{name!r} cannot name a detector. Use up to 64 small letters and digits, "
            "with dots, hyphens or underscores between them."
        )


def _read(file: Path) -> Graph:
    if file.suffix.lower() != ".onnx":
        raise InvalidInputError("it is not an .onnx file. Export the model to ONNX first")
    try:
        return runtime.read_onnx(file)
    except RuntimeError as error:
        unknown = re.findall(r"No conversion rule found for operations: (.+)", str(error))
        raise InvalidInputError(
            f"it uses operators that the runtime lacks ({unknown[0].strip()})"
            if unknown
            else "it is not a whole ONNX model, or the file of its weights is not beside it"
        ) from error


def _check_outputs(graph: Graph) -> None:
    if (task := runtime.metadata(graph, "task")) not in (None, "detect"):
        raise InvalidInputError(f"its task is {task!r}, and only 'detect' is supported")
    # Older exports of YOLOv5 and YOLOv7 also give each level's raw grid, in five dimensions.
    if any(len(output.partial_shape) != 5 for output in graph.outputs[1:]):
        raise InvalidInputError(f"it has {len(graph.outputs)} outputs, and a YOLO detector has one")


def _labels(graph: Graph, given: Sequence[str] | None) -> tuple[str, ...]:
    names = _literal(graph, "names") if given is None else given
    if isinstance(names, dict):
        names = [names.get(index) for index in range(len(names))]
    if isinstance(names, str) or not isinstance(names, Sequence) or not names:
        raise InvalidInputError("it has no class names. Give them with --labels or --labels-file")
    for index, label in enumerate(names):
        if not (isinstance(label, str) and 0 < len(label) <= _LONGEST_LABEL):
            raise InvalidInputError(f"class {index} needs a name of 1 to 200 characters")
    return tuple(names)


def _size(graph: Graph, given: tuple[int, int] | None) -> tuple[int, int]:
    if len(graph.inputs) != 1:
        raise InvalidInputError(f"it has {len(graph.inputs)} inputs, and a YOLO detector has one")
    shape, number = graph.input().partial_shape, graph.input().element_type
    sides = [side.get_length() if side.is_static else None for side in shape]
    if len(sides) != 4 or sides[0] not in (1, None) or sides[1] not in (3, None):
        raise InvalidInputError(f"its input has the shape {shape}, and not [1,3,height,width]")
    if not number.is_real():
        raise InvalidInputError("its input is not in floating point, so its scale is unknown")
    if sides[2] and sides[3]:
        if given not in (None, fixed := (sides[3], sides[2])):
            raise InvalidInputError("its input is fixed at {}x{}".format(*fixed))
        return fixed
    match given, _literal(graph, "imgsz"):
        case None, [int(height), int(width)]:
            given = width, height
    size = given or _USUAL_SIZE
    if not all(0 < side <= _LARGEST_SIDE and side % 32 == 0 for side in size):
        raise InvalidInputError(f"each side must be a multiple of 32, up to {_LARGEST_SIDE}")
    return size


def _literal(graph: Graph, key: str) -> object:
    """An entry of the metadata, which Ultralytics writes as a Python literal."""
    try:
        return ast.literal_eval(runtime.metadata(graph, key) or "None")
    except ValueError, SyntaxError:
        return None
