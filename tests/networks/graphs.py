"""Small ONNX detectors, in each maker's layout, that see the colour of the picture.

Each gives the same boxes for any picture. Their scores are multiplied by the mean of the input's
first channel, as a share of what its maker's preprocessing gives for white. So only a picture in
the right colour, channel order and scale gives the scores of `FOUND`.
"""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WIDTH, HEIGHT = 320, 192
LABELS = "fox", "badger", "Käfer"
FOUND = np.array(
    [[40, 20, 80, 100, 0.9, 2], [42, 22, 82, 102, 0.6, 0], [200, 60, 300, 180, 0.3, 1]], float
)
"""The first two overlap, but are of different classes."""
_SUPPRESSED = np.array([[44, 24, 84, 104, 0.8, 2], [120, 20, 140, 60, 0.04, 0]], float)


def cells(repeats=1):
    """The column, row and stride of each anchor."""
    return np.array(
        [
            (column, row, stride)
            for stride in (8, 16, 32)
            for _ in range(repeats)
            for row in range(HEIGHT // stride)
            for column in range(WIDTH // stride)
        ],
        float,
    )


def anchors(layout, classes=3):
    """A row for each anchor: centre, size, objectness and class scores."""
    grid = cells(3 if layout == "yolov5" else 1)
    rows = np.zeros((len(grid), 5 + classes))
    rows[:, :2], rows[:, 2:4] = (grid[:, :2] + 0.5) * grid[:, 2:], grid[:, 2:]
    rows[:, 5:] = 0.01
    for at, found in zip((-1, 3, 1000, 45, 700), [*FOUND, *_SUPPRESSED], strict=True):
        rows[at, :4] = *(found[:2] + found[2:4]) / 2, *found[2:4] - found[:2]
        rows[at, 4], rows[at, 5 + int(found[5]) % classes] = found[4] / 0.95, 0.95
    if layout == "yolox":
        rows[:, :2] = rows[:, :2] / grid[:, 2:] - grid[:, :2]
        rows[:, 2:4] = np.log(rows[:, 2:4] / grid[:, 2:])
    return rows


def output_of(layout, classes=3):
    """The output for a white picture, and the part of it that holds scores."""
    if layout == "end-to-end":
        return np.pad(FOUND, [(0, 297), (0, 0)])[None], np.s_[..., 4]
    if layout == "yolov7-nms":
        return np.column_stack([np.zeros(3), FOUND[:, [0, 1, 2, 3, 5, 4]]]), np.s_[:, 6]
    rows = anchors(layout, classes)
    if layout == "yolov8":
        return np.column_stack([rows[:, :4], rows[:, 4:5] * rows[:, 5:]]).T[None], np.s_[:, 4:]
    return rows[None], np.s_[..., 4]


def write(path, output, scores, white=1.0, shape=(1, 3, HEIGHT, WIDTH), extra=(), **metadata):
    """`extra` holds the shapes of further outputs."""
    fixed, scaled = output.copy(), np.zeros_like(output)
    fixed[scores], scaled[scores] = 0, output[scores] / white
    constants = {"fixed": fixed, "scaled": scaled, "first": np.array([0])}
    constants |= {f"zeros{index}": np.zeros(sides) for index, sides in enumerate(extra)}
    nodes = [
        helper.make_node("Gather", ["images", "first"], ["channel"], axis=1),
        helper.make_node("ReduceMean", ["channel"], ["mean"], keepdims=0),
        helper.make_node("Mul", ["mean", "scaled"], ["scores"]),
        helper.make_node("Add", ["scores", "fixed"], ["output0"]),
        *(
            helper.make_node("Add", ["mean", f"zeros{n}"], [f"output{n + 1}"])
            for n in range(len(extra))
        ),
    ]
    graph = helper.make_graph(
        nodes,
        "detector",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, shape)],
        [
            helper.make_tensor_value_info(f"output{index}", TensorProto.FLOAT, sides)
            for index, sides in enumerate([output.shape, *extra])
        ],
        [
            numpy_helper.from_array(values if name == "first" else values.astype(np.float32), name)
            for name, values in constants.items()
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)])
    helper.set_model_props(model, {name: str(value) for name, value in metadata.items()})
    onnx.save(model, path)
    return path


def detector(path, layout, classes=3, **options):
    white = 255.0 if layout.startswith("yolox") else 1.0
    return write(path, *output_of(layout, classes), white, **options)


def lit(layout):
    """The BGR picture that gives `FOUND`: blue for YOLOX, and red for those that take RGB."""
    colour = (255, 0, 0) if layout.startswith("yolox") else (0, 0, 255)
    return np.full((HEIGHT, WIDTH, 3), colour, np.uint8)
