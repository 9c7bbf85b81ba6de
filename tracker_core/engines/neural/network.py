"""NanoTrack v2 on ONNX Runtime: a template and a crop in, scored boxes out."""

import runpy
from functools import cache
from importlib.metadata import distribution
from math import sqrt
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from tracker_core.arrays import Doubles, Floats
from tracker_core.frame import Frame
from tracker_core.networks.weights import NANOTRACK
from tracker_core.values import Box

_TEMPLATE, _SEARCH, _STRIDE, _CELLS = 127, 255, 16, 16
_DOWN, _ACROSS = (np.indices((_CELLS, _CELLS)).reshape(2, -1) - _CELLS // 2) * _STRIDE
_LEAST_LOGIT = -3.0


class Network:
    def __init__(self, folder: Path) -> None:
        backbone, head = NANOTRACK.read(folder)
        self._backbones = {side: _session(backbone, side) for side in (_TEMPLATE, _SEARCH)}
        self._head = _session(head)

    def embed(self, frame: Frame, box: Box) -> Floats:
        """The template of the object in `box`."""
        return self._features(frame, box, _TEMPLATE)

    def propose(self, frame: Frame, template: Floats, box: Box) -> Doubles:
        """Five rows: x and y of the centre, width, height and score of each box near `box`.

        The best one is always among them.
        """
        crop = self._features(frame, box, _SEARCH)
        classes, distances = self._head.run(None, {"input1": template, "input2": crop})
        logits = (classes[0, 1] - classes[0, 0]).ravel()
        kept = np.flatnonzero(logits >= min(_LEAST_LOGIT, logits.max()))
        left, top, right, bottom = distances.reshape(4, -1)[:, kept]
        (x, y), zoom = box.centre, _with_context(box) / _TEMPLATE
        return np.array(
            [
                x + zoom * (_ACROSS[kept] + (right - left) / 2),
                y + zoom * (_DOWN[kept] + (bottom - top) / 2),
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


@cache
def _model_message() -> Any:
    """`onnx.ModelProto`, without the rest of `onnx`: importing that holds up all threads for a
    second, which is as long as a worker's lease."""
    return runpy.run_path(str(distribution("onnx").locate_file("onnx/onnx_ml_pb2.py")))[
        "ModelProto"
    ]


def _session(content: bytes, side: int | None = None) -> onnxruntime.InferenceSession:
    """On one thread. The backbone declares one `side` of crop, but its graph runs at any."""
    model = _model_message().FromString(content)
    if side:
        del model.graph.value_info[:]
        model.graph.output[0].type.tensor_type.ClearField("shape")
        for dimension in model.graph.input[0].type.tensor_type.shape.dim[2:]:
            dimension.dim_value = side
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
