"""Commands fetch missing weights once, and do without them where they cannot."""

import socket
import threading

import httpx
import pytest

from service.cli import downloads
from service.client import Client
from tests.docs import examples, run_examples
from tests.networks import graphs
from tests.servers import Server, usable_port
from tracker_core import MissingWeightsError, install_weights
from tracker_core.networks import BUILT_IN, default_detector
from tracker_core.networks.added import add_detector

MOTION, NETWORK = {"detector": "motion"}, {"detector": "people-vehicles"}


@pytest.fixture
def allowed(models, mirror, monkeypatch):
    monkeypatch.delenv("KEEPSIGHT_DOWNLOAD_MODELS")


def test_serve_fetches_everything_and_lists_it(allowed, tmp_path):
    with Server(tmp_path / "server") as server, Client(server.url) as client:
        assert server.log().count("Downloaded") == len(BUILT_IN)
        add_detector("own", graphs.detector(tmp_path / "own.onnx", "yolov8"), graphs.LABELS)
        listed = client.models()
    assert [model.name for model in listed if model.installed] == ["motion", *BUILT_IN, "own"]
    assert [model.name for model in listed if model.default] == ["people-vehicles"]
    assert listed[-1].labels == graphs.LABELS


def test_a_server_without_weights_says_so_once_and_offers_motion(server):
    assert server.log().count("Using the motion detector") == 1
    items = httpx.get(f"{server.url}/v1/models").json()["items"]
    assert [item["name"] for item in items if item["installed"] or item["default"]] == ["motion"]


def test_an_api_that_runs_alone_fetches_too(allowed, stack):
    stack.api()
    assert all(weights.installed for weights in BUILT_IN.values())


def test_weights_are_fetched_once_and_only_those_that_a_run_needs(allowed, published, capfd):
    assert downloads.fetch_for_run({}, guided=True) == ({}, None)
    assert downloads.fetch_for_run(MOTION, guided=False) == (MOTION, None)
    for _ in range(2):
        assert downloads.fetch_for_run({}, guided=False) == (NETWORK, None)
    assert [name for name in BUILT_IN if BUILT_IN[name].installed] == ["people-vehicles"]
    assert capfd.readouterr().err.count("\n") == 1


def test_the_switch_stops_all_but_the_install_command(models, mirror, keepsight):
    downloads.fetch_for_service()
    assert not models.exists()
    assert keepsight("models", "install").out.count("The weights are in") == len(BUILT_IN)
    assert default_detector() == "people-vehicles"


def test_one_publishers_failure_does_not_stop_the_install_of_others(allowed, published, keepsight):
    next(published.glob("*/*/*.bin")).unlink()
    done = keepsight("models", "install")
    assert (done.code, done.out.count("\n"), done.err.count("\n")) == (1, 2, 1)


@pytest.mark.parametrize("fault", ["closed", "silent", "no name", "not an address"])
def test_an_unreachable_source_costs_one_line(allowed, monkeypatch, capfd, fault):
    monkeypatch.setattr(downloads, "_FIRST_START_SECONDS", 0.1)
    released = threading.Event()
    if fault == "no name":
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_: released.wait() and [])
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1] if fault == "silent" else usable_port()
        address = "a folder" if fault == "not an address" else f"http://127.0.0.1:{port}"
        monkeypatch.setenv("KEEPSIGHT_MODEL_MIRROR", address)
        settings, line = downloads.fetch_for_run({}, guided=False)
        assert (settings, capfd.readouterr().err, line.count("\n")) == (MOTION, "", 0)
        assert "Using the motion detector" in line and "models install --from" in line
        with pytest.raises(MissingWeightsError, match="Cannot download"):
            downloads.fetch_for_run(NETWORK, guided=False)
    released.set()


def test_the_page_runs_and_gives_the_layout_of_the_model_folder(models, published, tmp_path):
    for name in BUILT_IN:
        install_weights(published, name=name)
    assert "default" in run_examples("docs/models.md", "sh", tmp_path)
    files = {path.relative_to(models).as_posix() for path in models.rglob("*") if path.is_file()}
    assert files == set(examples("docs/models.md", "text")[0].split())
