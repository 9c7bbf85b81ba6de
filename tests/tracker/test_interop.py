"""Other libraries' detections in, and results back out to them."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import supervision as sv

import keepsight
import service.client
import tracker_core
from keepsight import Client, InvalidInputError, Tracker, detections_from_xyxy
from service.media import scene
from tests.docs import ROOT

NAMES = np.array(["person", "dog", "person", "car"])


def rows_at(frame):
    """One detection outside the picture, and then the scene's three people."""
    corners = [[b.x, b.y, b.x + b.width, b.y + b.height] for b in scene.boxes(frame)]
    return np.column_stack([[[-90, 0, -50, 50], *corners], [0.9, 0.9, 0.8, 0.95], [0, 1, 0, 7]])


def as_supervision(rows, **fields):
    return sv.Detections(rows[:, :4], None, rows[:, 4], rows[:, 5].astype(int), **fields)


def run(convert):
    tracker = Tracker(fps=25)
    return [tracker.update(detections=convert(rows_at(n)), size=(768, 432)) for n in range(8)]


@pytest.mark.parametrize(
    ("convert", "labels"),
    [
        (lambda rows: rows[:, :5], None),
        (np.asfortranarray, "0107"),
        (np.ndarray.tolist, "0107"),
        (as_supervision, "0107"),
        (lambda rows: as_supervision(rows, data={"class_name": NAMES}), NAMES),
        (lambda rows: sv.Detections(rows[:, :4], confidence=rows[:, 4]), None),
        (lambda rows: SimpleNamespace(xyxy=rows[:, :4], conf=rows[:, 4], cls=rows[:, 5]), "0107"),
    ],
)
def test_every_form_tracks_as_detection_values_do(convert, labels):
    expected = run(lambda rows: detections_from_xyxy(rows[:, :4], rows[:, 4], labels))
    assert len(expected[-1].tracks) == 3
    assert run(convert) == expected


@pytest.mark.parametrize("empty", [np.empty((0, 6)), np.array([]), sv.Detections.empty()])
def test_an_empty_form_means_that_nothing_was_found(empty):
    def after(nothing):
        tracker = Tracker(fps=25)
        frames = [*map(rows_at, range(5)), *[nothing] * 5]
        return [tracker.update(detections=rows, size=(768, 432)) for rows in frames][-1]

    result = after(empty)
    assert result == after([])
    assert len(result.tracks) == 3
    assert result.to_numpy().shape == (0, 6)
    assert len(result.tracked(sv.Detections.empty()).tracker_id) == 0


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (np.ones((2, 4)), r"\(n, 5\) or \(n, 6\)"),
        (np.ones(6), r"\(n, 5\) or \(n, 6\)"),
        ([[10, 10, 50, 50, 1, 0.9]], "whole number"),
        ([[10, 10, 50, 50, 90]], "from 0 to 1"),
        ([[100, 100, 40, 80, 0.9]], "width"),
        ([[0.1, 0.1, 0.5, 0.5, 0.9]], "fractions"),
        ([[np.inf, 10, np.inf, 50, 0.9]], "finite"),
        ([[10, 10, 50, 50, 0.9], [1, 2]], "rows of numbers"),
    ],
)
def test_rows_that_mean_something_else_are_refused(rows, cause):
    with pytest.raises(InvalidInputError, match=cause):
        Tracker().update(detections=rows, size=(768, 432))


def test_results_go_back_into_supervision():
    tracker, gate = Tracker(fps=25), sv.LineZone(sv.Point(150, 0), sv.Point(150, 432))
    for frame in range(50):
        image = scene.image(frame)
        detections = as_supervision(rows_at(frame), data={"class_name": NAMES})
        result = tracker.update(image, detections=detections)
        tracked = result.tracked(detections)
        gate.trigger(tracked)
    assert detections.tracker_id is None
    assert gate.in_count + gate.out_count == 1
    assert sorted(tracked.class_id) == [0, 1, 7]
    assert list(tracked["class_name"]) == [track.label for track in result.tracks]

    rows = result.to_numpy()
    assert rows[:, 4].tolist() == tracked.tracker_id.tolist()
    assert rows[:, 5].tolist() == [track.confidence for track in result.tracks]
    assert sv.box_iou_batch(rows[:, :4], tracked.xyxy).diagonal().min() > 0.8
    for annotator in sv.BoxAnnotator(), sv.LabelAnnotator():
        assert (annotator.annotate(image.copy(), tracked) != image).any()


def test_the_client_takes_the_same_forms(server):
    with Client(server.url) as client:
        session = client.create_session(fps=25)
        for frame, expected in enumerate(run(as_supervision)):
            detections = as_supervision(rows_at(frame))
            result = session.track(detections=detections, size=(768, 432))
            assert result == expected
    assert len(result.tracked(detections)) == 3


def test_one_package_has_every_public_name():
    for home in tracker_core, service.client:
        for name in home.__all__:
            assert name in keepsight.__all__
            assert getattr(keepsight, name) is getattr(home, name)
    assert not hasattr(keepsight, "absent")


def test_the_package_loads_only_what_is_used():
    code = (
        "import sys, keepsight; heavy = {'numpy', 'cv2', 'numba', 'supervision'};"
        "print(heavy & set(sys.modules)); keepsight.Client; print(heavy & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert output == "set()\n{'numpy'}\n"
