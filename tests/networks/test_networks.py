"""The built-in networks on real video, and the runtime under them."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from tests.docs import ROOT
from tracker_core import Box, MissingWeightsError
from tracker_core.networks import detection
from tracker_core.networks.detection import load_detector
from tracker_core.networks.embedding import load_embedder


def true_boxes(folder, frame):
    rows = np.loadtxt(folder / "gt" / "gt.txt", delimiter=",")
    return {int(row[1]): Box(*row[2:6]) for row in rows[rows[:, 0] == frame + 1]}


def run_python(code):
    return subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True, timeout=120)


def test_the_detector_finds_the_people_and_the_van(installed, campus):
    folder, frames = campus
    detector = load_detector("people-vehicles")
    rows = detector.detect(frames[0])
    assert (np.diff(rows[:, 4]) <= 0).all() and 0.05 <= rows[-1, 4] < 0.2
    sure = [(detector.labels[int(row[5])], row) for row in rows[rows[:, 4] > 0.5]]
    people = [Box(*row[:2], *row[2:4] - row[:2]) for label, row in sure if label == "person"]
    truth = true_boxes(folder, 0).values()
    assert len(people) == len(truth) == 3
    assert all(max(box.overlap(found) for found in people) > 0.6 for box in truth)
    assert "vehicle" in dict(sure)


def test_a_crowd_is_found_whole(installed, campus):
    folder, frames = campus
    x, y = map(int, next(iter(true_boxes(folder, 0).values())).centre)
    crowd = np.tile(frames[0][y - 48 : y + 48, x - 32 : x + 32], (7, 20, 1))
    rows = load_detector("people-vehicles").detect(crowd)
    assert ((rows[:, 4] > 0.5) & (rows[:, 5] == 1)).sum() >= 7 * 20


def test_results_depend_on_no_earlier_picture_size_or_thread(installed, campus, monkeypatch):
    frame = campus[1][0]
    pictures = [frame[128:320, 448:704], np.zeros((192, 256, 3), np.uint8), frame[128:256, 480:544]]
    detector = load_detector("people-vehicles")
    first = [detector.detect(np.ascontiguousarray(picture)) for picture in pictures]
    assert len(first[0]) > len(first[1])
    with ThreadPoolExecutor(4) as threads:
        again = list(threads.map(detector.detect, pictures * 20))
    monkeypatch.setattr(detection, "_MOST_BYTES", 0)
    detector._by_size.pop((32, 32), None)
    detector.detect(frame[:32, :32])
    assert list(detector._by_size) == [(32, 32)]
    again.append(detector.detect(pictures[0]))
    for index, rows in enumerate(again):
        np.testing.assert_array_equal(rows, first[index % 3])


def test_the_embedder_tells_people_apart(installed, campus):
    folder, frames = campus
    people = list(true_boxes(folder, 0))

    def signatures(frame):
        boxes = map(true_boxes(folder, frame).get, people)
        crops = [
            cv2.getRectSubPix(frames[frame], (int(box.width), int(box.height)), box.centre)
            for box in boxes
        ]
        return np.array([load_embedder().embed(crop) for crop in crops])

    cosines = signatures(0) @ signatures(10).T
    np.testing.assert_allclose(np.linalg.norm(signatures(0), axis=1), 1, atol=1e-5)
    assert cosines.diagonal().min() > 0.5 > cosines[~np.eye(3, dtype=bool)].max()


def test_networks_without_weights_give_the_cure(models):
    for load in load_embedder, lambda: load_detector("people-vehicles"):
        with pytest.raises(MissingWeightsError, match="keepsight models install"):
            load()


def test_networks_open_no_connection_start_no_thread_and_survive_a_fork(installed):
    code = """
import os, signal, sys, cv2, numpy as np, psutil
cv2.setNumThreads(1)
events = []
def refuse(event, arguments):
    if event.startswith(("socket.", "urllib.", "subprocess.")):
        events.append(event)
        raise PermissionError(event)
threads = psutil.Process().num_threads()
sys.addaudithook(refuse)
from tracker_core import require_weights
from tracker_core.engines.neural import network as nanotrack
from tracker_core.networks.detection import load_detector
from tracker_core.networks.embedding import load_embedder
picture = np.zeros((96, 96, 3), np.uint8)
load_detector("people-vehicles").detect(picture)
load_embedder().embed(picture)
nanotrack.load(require_weights())
print(events, [name for name in sys.modules if "telemetry" in name])
print(psutil.Process().net_connections("all"), psutil.Process().num_threads() - threads, flush=True)
if os.fork() == 0:
    signal.alarm(60)
    load_detector("people-vehicles").detect(picture[:64])
    os._exit(0)
print(os.wait()[1])
"""
    assert run_python(code) == "[] []\n[] 0\n0\n"


def test_the_registry_loads_no_heavy_library():
    code = (
        "import sys; from tracker_core import install_weights, require_weights;"
        "print({'openvino', 'cv2', 'numba'} & set(sys.modules))"
    )
    assert run_python(code) == "set()\n"
