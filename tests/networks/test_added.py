"""Operators' own detectors: each layout, what is refused, and the commands."""

import json
import shutil
from typing import get_args

import numpy as np
import onnx
import pytest

from tests.networks import graphs
from tests.networks.graphs import FOUND, HEIGHT, LABELS, WIDTH, lit
from tracker_core import InvalidInputError, MissingWeightsError
from tracker_core.networks import detector_labels, list_models
from tracker_core.networks.added import add_detector
from tracker_core.networks.catalogue import Layout
from tracker_core.networks.detection import load_detector

NAMES = dict(enumerate(LABELS))


@pytest.fixture
def file(tmp_path, models):
    return tmp_path / "best.onnx"


@pytest.mark.parametrize("layout", get_args(Layout))
def test_each_layout_is_recognised_fed_and_decoded(file, layout):
    assert add_detector("own", graphs.detector(file, layout, names=NAMES)).layout == layout
    network = load_detector("own")
    assert (network.labels, network.input_size) == (LABELS, (WIDTH, HEIGHT))
    np.testing.assert_allclose(network.detect(lit(layout)), FOUND, atol=2e-3)
    assert network.detect(255 - lit(layout)).shape == (0, 6)


@pytest.mark.parametrize(
    ("layout", "score"), [("yolov5", 0.9 / 0.95), ("yolox", 0.9), ("yolov8", 0.9)]
)
def test_one_class_is_not_taken_for_end_to_end(file, layout, score):
    assert add_detector("own", graphs.detector(file, layout, 1), ["fox"]).layout == layout
    rows = load_detector("own").detect(lit(layout))
    np.testing.assert_allclose(rows[:, :4], FOUND[[0, 2], :4], atol=2e-3)
    assert rows[0, 4] == pytest.approx(score, abs=1e-3)


def test_raw_grids_beside_the_output_are_ignored(file):
    add_detector("own", graphs.detector(file, "yolov5", extra=[(1, 3, 24, 40, 8)]), LABELS)
    assert len(load_detector("own").detect(lit("yolov5"))) == 3


def test_a_free_size_comes_from_the_option_or_else_the_metadata(file):
    free = "batch", 3, "height", "width"
    for size, imgsz in (None, [HEIGHT, WIDTH]), ((WIDTH, HEIGHT), [640, 640]):
        add_detector("own", graphs.detector(file, "yolov8", shape=free, imgsz=imgsz), LABELS, size)
        assert load_detector("own").input_size == (WIDTH, HEIGHT)


def test_weights_in_a_file_beside_the_model_are_taken_along(tmp_path, models):
    (tmp_path / "export").mkdir()
    file = graphs.detector(tmp_path / "export" / "best.onnx", "yolov8")
    onnx.save(onnx.load(file), file, save_as_external_data=True, location="best.onnx.data")
    add_detector("own", file, LABELS)
    shutil.rmtree(tmp_path / "export")
    assert len(load_detector("own").detect(lit("yolov8"))) == 3


def changed(layout, part, change):
    def write(file):
        output, _ = graphs.output_of(layout)
        output[part] = change(output[part])
        graphs.write(file, output, np.s_[:0], names=NAMES)

    return write


def built(layout="yolov8", **options):
    return lambda file: graphs.detector(file, layout, **({"names": NAMES} | options))


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda file: file.write_bytes(b""), "not a whole ONNX model"),
        (lambda file: file.write_bytes(built()(file).read_bytes()[:999]), "not a whole ONNX"),
        (built(names=""), "no class names. Give them with --labels"),
        (built(names=["fox"]), "scores 3 classes, but has 1 class names"),
        (built(names={0: "a", 1: "b", 3: "c"}), "class 2 needs a name"),
        (built("end-to-end", names=["a", "b"]), "gives class 2"),
        (built(task="pose"), "its task is 'pose'"),
        (built(extra=[(1, 32, 48, 80)]), "has 2 outputs"),
        (built(shape=(1, HEIGHT, WIDTH, 3)), r"not \[1,3,height,width\]"),
        (built(shape=(8, 3, HEIGHT, WIDTH)), r"not \[1,3,height,width\]"),
        (lambda f: graphs.write(f, np.ones((1, 3, 24, 40, 8)), 0, names=NAMES), "--grid"),
        (changed("yolov8", np.s_[:, :4], lambda boxes: boxes / WIDTH), "in fractions"),
        (changed("end-to-end", np.s_[..., :4], lambda boxes: boxes / WIDTH), "in fractions"),
        (changed("yolox-decoded", np.s_[..., :4], lambda boxes: boxes / WIDTH), "in fractions"),
        (changed("yolox-decoded", np.s_[..., 4], np.ones_like), "YOLOv6"),
        (changed("yolov8", np.s_[:, 4:], lambda scores: scores - 5), "not between 0 and 1"),
        (changed("yolov8", np.s_[:, 0], lambda boxes: boxes * np.nan), "not finite"),
    ],
)
def test_what_is_not_understood_is_refused_with_its_cause(file, models, write, cause):
    write(file)
    with pytest.raises(InvalidInputError, match=cause):
        add_detector("own", file)
    assert not models.exists()


@pytest.mark.parametrize("name", ["motion", "people-vehicles", "..", "../up", "Fox", "a\n", ""])
def test_a_name_must_be_free_and_plain(file, models, name):
    with pytest.raises(InvalidInputError, match="name"):
        add_detector(name, built()(file))
    assert not models.exists()


def test_adding_again_replaces_and_damage_is_refused(file, models):
    add_detector("own", built()(file))
    assert load_detector("own") is load_detector("own")
    add_detector("own", built("yolox")(file), ["a", "b", "c"])
    weights = models / "detectors" / "own" / "network.bin"
    whole = weights.read_bytes()
    weights.write_bytes(whole[:-1])
    with pytest.raises(MissingWeightsError, match="keepsight models add own"):
        load_detector("own")
    weights.write_bytes(whole)
    assert load_detector("own").labels == detector_labels("own") == ("a", "b", "c")

    description = weights.with_name("detector.json")
    description.write_text(json.dumps(json.loads(description.read_text()) | {"version": 2}))
    assert (list_models()[-1].name, list_models()[-1].installed) == ("own", False)
    for name in "other", "../detectors/own":
        with pytest.raises(MissingWeightsError, match="one of motion, people-vehicles, own,"):
            load_detector(name)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("fox\nbadger\nKäfer", "utf-8"),
        ("fox \r\nbadger\r\nKäfer\r\n\r\n", "utf-8-sig"),
        ("fox\r\nbadger\r\nKäfer\r\n", "utf-16"),
        ("fox\rbadger\rKäfer\r", "cp1252"),
    ],
)
def test_the_command_reads_names_from_a_file(keepsight, file, tmp_path, text, encoding):
    (tmp_path / "names.txt").write_bytes(text.encode(encoding))
    done = keepsight("models", "add", "own", built(names="")(file), "--labels-file=names.txt")
    assert done.out == "Added own: yolov8 at 320x192, which finds fox, badger, Käfer.\n"


def test_the_commands_add_list_and_refuse(keepsight, file, tmp_path):
    assert keepsight("models", "add", "own", built()(file), "--labels=a, b,c").code == 0
    assert [line.split(None, 3) for line in keepsight("models", "list").out.splitlines()[1:]] == [
        ["motion", "detector", "default", "motion"],
        ["people-vehicles", "detector", "missing", "vehicle, person, bike"],
        ["person-embedder", "embedder", "missing"],
        ["nanotrack", "engine", "missing"],
        ["own", "detector", "installed", "a, b, c"],
    ]
    (tmp_path / "gap.txt").write_text("a\n\nc")
    (tmp_path / "best.pt").touch()
    for arguments, cause in (
        ((file, "--labels-file=gap.txt"), "class 1 needs a name"),
        ((file, "--size=640x640"), "fixed at 320x192"),
        (("best.pt",), "Export the model to ONNX"),
        (("absent.onnx",), "No such file"),
    ):
        done = keepsight("models", "add", "other", *arguments)
        assert (done.code, done.err.count("\n")) == (1, 1)
        assert cause in done.err
