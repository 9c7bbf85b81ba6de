"""NanoTrack v2 on ONNX Runtime with its authors' settings and nothing added: a peer."""

from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime

TEMPLATE, SEARCH, STRIDE, CELLS = 127, 255, 16, 16
SIZE_PENALTY, WINDOW_WEIGHT, SIZE_RATE = 0.15, 0.49, 0.385
SMALLEST_SIDE = 10

_WINDOW = np.outer(np.hanning(CELLS), np.hanning(CELLS)).ravel()
_DOWN, _ACROSS = (np.indices((CELLS, CELLS)).reshape(2, -1) - CELLS // 2) * STRIDE


class NanoTrack:
    """Has the `init` and `update` of OpenCV's trackers."""

    def __init__(self, backbone: Path, head: Path) -> None:
        self._template_backbone = _session(_for_size(backbone, TEMPLATE))
        self._backbone = _session(backbone.read_bytes())
        self._head = _session(head.read_bytes())
        self._head_inputs = [one.name for one in self._head.get_inputs()]

    def init(self, image, box) -> None:
        self._size = np.array(box[2:], float)
        self._centre = np.array(box[:2]) + (self._size - 1) / 2
        self._fill = cv2.mean(image)
        side = _with_context(*self._size)
        self._template = self._features(self._template_backbone, image, side, TEMPLATE)

    def update(self, image):
        side = _with_context(*self._size)
        zoom = TEMPLATE / side
        features = self._features(self._backbone, image, side * SEARCH / TEMPLATE, SEARCH)
        inputs = dict(zip(self._head_inputs, (self._template, features), strict=True))
        logits, distances = self._head.run(None, inputs)
        logits = logits.reshape(2, -1)
        scores = 1 / (1 + np.exp(logits[0] - logits[1]))
        left, top, right, bottom = distances.reshape(4, -1)
        widths, heights = left + right, top + bottom

        growth = _with_context(widths, heights) / TEMPLATE
        stretch = (self._size[0] / self._size[1]) / (widths / heights)
        change = np.maximum(growth, 1 / growth) * np.maximum(stretch, 1 / stretch)
        scores = scores * np.exp(-(change - 1) * SIZE_PENALTY)
        best = np.argmax(scores * (1 - WINDOW_WEIGHT) + _WINDOW * WINDOW_WEIGHT)

        move = _ACROSS + (right - left) / 2, _DOWN + (bottom - top) / 2
        limits = image.shape[1::-1]
        self._centre = np.clip(self._centre + np.array(move)[:, best] / zoom, 0, limits)
        size = np.array([widths[best], heights[best]]) / zoom
        size = self._size + scores[best] * SIZE_RATE * (size - self._size)
        self._size = np.clip(size, SMALLEST_SIDE, limits)
        return True, (*(self._centre - (self._size - 1) / 2), *self._size)

    def _features(self, backbone, image, side, pixels):
        step = side / pixels
        x, y = self._centre - step * (pixels - 1) / 2
        crop = cv2.warpAffine(
            image,
            np.array([[step, 0, x], [0, step, y]]),
            (pixels, pixels),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderValue=self._fill,
        )
        planes = np.ascontiguousarray(crop.transpose(2, 0, 1)[None], np.float32)
        return backbone.run(None, {backbone.get_inputs()[0].name: planes})[0]


def _with_context(width, height):
    context = (width + height) / 2
    return np.sqrt((width + context) * (height + context))


def _for_size(path: Path, pixels: int) -> bytes:
    """The file declares the search crop's size, but its graph runs at any."""
    model = onnx.load(path)
    del model.graph.value_info[:]
    model.graph.output[0].type.tensor_type.ClearField("shape")
    for dimension in model.graph.input[0].type.tensor_type.shape.dim[2:]:
        dimension.dim_value = pixels
    return model.SerializeToString()


def _session(model: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
