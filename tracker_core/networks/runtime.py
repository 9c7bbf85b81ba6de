"""The one runtime of all networks: OpenVINO on the CPU, on the caller's thread, in float32."""

import sys
import threading
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from numpy.typing import NDArray

from tracker_core.arrays import Floats

type Graph = Any
"""An `openvino.Model`: a network that is read, but not compiled."""

_CONVERTER = "openvino.tools.ovc"
_CONFIGURATION = {
    "INFERENCE_NUM_THREADS": 1,
    # With no stream there is no thread of the runtime's own, so a forked process can still compile.
    "NUM_STREAMS": 0,
    "ENABLE_CPU_PINNING": False,
    # Left alone, some CPUs get bfloat16 or float16, whose results differ.
    "INFERENCE_PRECISION_HINT": "f32",
}
_importing = threading.Lock()


class CompiledNetwork:
    """A graph made ready for inputs of one shape. Threads may share it, and take turns."""

    def __init__(self, graph: Graph) -> None:
        self._request = _core().compile_model(graph, "CPU", _CONFIGURATION).create_infer_request()
        self._lock = threading.Lock()

    def run(self, *inputs: NDArray[Any]) -> tuple[Floats, ...]:
        """The graph's outputs, which the caller owns. Other threads run meanwhile."""
        with self._lock:
            for index, values in enumerate(inputs):
                self._request.get_input_tensor(index).data[...] = values
            outputs: tuple[Floats, ...] = self._request.infer().to_tuple()
        return outputs


def read_graph(model: bytes, weights: bytes = b"") -> Graph:
    """An ONNX file, or the two files of OpenVINO's own format. Raises `RuntimeError`."""
    return _core().read_model(model, weights)


def read_onnx(path: Path) -> Graph:
    """An ONNX file, whose weights may lie in a file beside it. Raises `RuntimeError`."""
    return _core().read_model(path)


def save_graph(graph: Graph) -> tuple[bytes, bytes]:
    """The two files of OpenVINO's own format, with the weights as they are."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "network.xml")
        openvino().save_model(graph, path, compress_to_fp16=False)
        return path.read_bytes(), path.with_suffix(".bin").read_bytes()


def metadata(graph: Graph, key: str) -> str | None:
    """An entry of the ONNX file's `metadata_props`."""
    place = ["framework", key]
    return graph.get_rt_info(place).astype(str) if graph.has_rt_info(place) else None


def for_pictures(
    graph: Graph,
    width: int,
    height: int,
    *,
    rgb: bool = False,
    mean: tuple[float, float, float] | None = None,
    scale: tuple[float, float, float] | None = None,
) -> Graph:
    """A copy of a graph whose input is (1, 3, h, w), changed to take (height, width, 3) BGR bytes.

    The copy swaps the channels if `rgb`, then subtracts `mean` and divides by `scale`.
    """
    ov = openvino()
    graph = graph.clone()
    graph.reshape([1, 3, height, width])
    processor = ov.preprocess.PrePostProcessor(graph)
    processor.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
    processor.input().model().set_layout(ov.Layout("NCHW"))
    steps = processor.input().preprocess().convert_element_type(ov.Type.f32)
    if rgb:
        steps.reverse_channels()
    if mean:
        steps.mean(list(mean))
    if scale:
        steps.scale(list(scale))
    for index in range(len(graph.outputs)):
        processor.output(index).tensor().set_element_type(ov.Type.f32)
    return processor.build()


def openvino() -> Any:
    """The `openvino` module, imported without its model converter.

    Importing the converter sends a usage report to its maker. OpenVINO treats the converter as
    optional, and an entry of `None` in `sys.modules` makes that import fail.
    """
    with _importing:
        if "openvino" not in sys.modules:
            sys.modules[_CONVERTER] = None  # type: ignore[assignment]
            try:
                import openvino  # noqa: F401
            finally:
                del sys.modules[_CONVERTER]
        return sys.modules["openvino"]


@cache
def _core() -> Any:
    return openvino().Core()
