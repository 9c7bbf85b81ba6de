"""NanoTrack v2 on ONNX Runtime: a template and a crop in, scored boxes out."""

from functools import cache
from math import sqrt
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

from tracker_core.arrays import Doubles, Floats
from tracker_core.engines.neural.weights import BACKBONE, HEAD, read_weights
from tracker_core.frame import Frame
from tracker_core.values import Box

_TEMPLATE, _STRIDE, _PUBLISHED_CELLS = 127, 16, 16
_LEAST_LOGIT = -3.0


class Network:
    def __init__(self, folder: Path, cells: int) -> None:
        """Proposals come from a square of `cells` a side; the object is about four of them."""
        self._search = cells * _STRIDE - 1
        self._down, self._across = (
            np.indices((cells, cells)).reshape(2, -1) - cells // 2
        ) * _STRIDE
        backbone = read_weights(folder, BACKBONE)
        self._backbones = {side: _session(backbone, side) for side in (_TEMPLATE, self._search)}
        self._head = _session(read_weights(folder, HEAD), cells)

    def embed(self, frame: Frame, box: Box) -> Floats:
        """The template of the object in `box`."""
        return self._features(frame, box, _TEMPLATE)

    def propose(self, frame: Frame, template: Floats, box: Box) -> Doubles:
        """Five rows: x and y of the centre, width, height and score of each box near `box`.

        The best one is always among them.
        """
        crop = self._features(frame, box, self._search)
        classes, distances = self._head.run(None, {"input1": template, "input2": crop})
        logits = (classes[0, 1] - classes[0, 0]).ravel()
        kept = np.flatnonzero(logits >= min(_LEAST_LOGIT, logits.max()))
        left, top, right, bottom = distances.reshape(4, -1)[:, kept]
        (x, y), zoom = box.centre, _with_context(box) / _TEMPLATE
        return np.array(
            [
                x + zoom * (self._across[kept] + (right - left) / 2),
                y + zoom * (self._down[kept] + (bottom - top) / 2),
                zoom * (left + right),
                zoom * (top + bottom),
                (1 + np.tanh(logits[kept] / 2)) / 2,
            ]
        )

    def _features(self, frame: Frame, box: Box, pixels: int) -> Floats:
        side = _with_context(box) * pixels / _TEMPLATE
        crop = frame.patch(Box.around(*box.centre, side, side), pixels, pixels)
        planes = np.ascontiguousarray(crop.transpose(2, 0, 1)[None], np.float32)
        features: Floats = self._backbones[pixels].run(None, {"input": planes})[0]
        return features


load = cache(Network)
"""All sessions of a process share one network."""


def _with_context(box: Box) -> float:
    context = (box.width + box.height) / 2
    return sqrt((box.width + context) * (box.height + context))


def _session(content: bytes, side: int) -> onnxruntime.InferenceSession:
    """On one thread, with its last input resized. The files declare one size, but run at any."""
    model = onnx.load_from_string(content)
    del model.graph.value_info[:]
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    for dimension in model.graph.input[-1].type.tensor_type.shape.dim[2:]:
        dimension.dim_value = side
    published = [1, -1, _PUBLISHED_CELLS, _PUBLISHED_CELLS]
    for constant in model.graph.initializer:
        if constant.dims == [4] and numpy_helper.to_array(constant).tolist() == published:
            constant.CopyFrom(numpy_helper.from_array(np.array([1, -1, side, side]), constant.name))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
