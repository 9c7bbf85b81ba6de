"""Installing the weights of `neural`, from a folder and from a local server."""

import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.docs import ROOT
from tests.fused.scenes import follow, picture, walk
from tracker_core import MissingWeightsError, Tracker, install_weights
from tracker_core.engines.neural.weights import BACKBONE, HEAD


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("KEEPSIGHT_MODEL_DIR", str(tmp_path / "models"))
    return tmp_path / "models"


@pytest.fixture
def published(tmp_path, shared):
    folder = tmp_path / "published"
    folder.mkdir()
    for name in BACKBONE, HEAD:
        shutil.copyfile(shared / "models" / "nanotrack" / name, folder / name)
    return folder


@pytest.fixture
def url(published):
    handler = partial(SimpleHTTPRequestHandler, directory=published)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_without_weights_the_message_gives_the_command(models):
    with pytest.raises(MissingWeightsError, match="keepsight models install"):
        Tracker(engine="neural")
    assert not models.exists()


def test_onnx_runtime_is_told_not_to_report_before_it_loads():
    code = (
        "import os, sys, tracker_core.engines.neural;"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    )
    env = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    output = subprocess.check_output([sys.executable, "-c", code], env=env, cwd=ROOT, text=True)
    assert output == "1 False\n"


def test_downloaded_weights_track(models, url):
    assert install_weights(url=url) == models / "nanotrack"
    boxes = walk(range(5))
    last = follow(Tracker(engine="neural"), map(picture, boxes), boxes[0])[-1]
    assert last.box.overlap(boxes[-1]) > 0.7


@pytest.mark.parametrize("inside", ["models", "models/nanotrack"])
def test_installs_from_a_folder(models, shared, inside):
    assert {path.name for path in install_weights(shared / inside).iterdir()} == {BACKBONE, HEAD}


def test_a_changed_file_installs_nothing(models, published, url):
    (published / HEAD).write_bytes((published / HEAD).read_bytes()[:-1])
    for source in {"url": url}, {"source": published}:
        with pytest.raises(MissingWeightsError, match="SHA-256"):
            install_weights(**source)
    assert not models.exists()


def test_a_missing_file_is_named(models, published, url):
    (published / HEAD).unlink()
    for source in {"url": url}, {"source": published}:
        with pytest.raises(MissingWeightsError, match=HEAD):
            install_weights(**source)


def test_weights_that_were_damaged_later_are_refused(models, published):
    (install_weights(published) / HEAD).write_bytes(b"")
    with pytest.raises(MissingWeightsError, match="keepsight models install"):
        Tracker(engine="neural")
