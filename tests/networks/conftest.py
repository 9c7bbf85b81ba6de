import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import cv2
import pytest

from tests.cli.conftest import keepsight  # noqa: F401
from tracker_core.networks.weights import BUILT_IN


@pytest.fixture
def models(tmp_path, monkeypatch):
    """The model folder, which does not exist yet."""
    monkeypatch.setenv("KEEPSIGHT_MODEL_DIR", str(tmp_path / "models"))
    return tmp_path / "models"


@pytest.fixture
def installed(shared, monkeypatch):
    """The model folder, with every built-in network."""
    monkeypatch.setenv("KEEPSIGHT_MODEL_DIR", str(shared / "models"))
    return shared / "models"


@pytest.fixture
def published(tmp_path, shared):
    """A copy of the built-in weights that a test may damage."""
    for weights in BUILT_IN.values():
        (tmp_path / "published" / weights.subfolder).mkdir(parents=True)
        for path in (f"{weights.subfolder}/{name}" for name in weights.files):
            shutil.copyfile(shared / "models" / path, tmp_path / "published" / path)
    return tmp_path / "published"


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(published, monkeypatch):
    """The address of a local server of `published`, which is set as the mirror."""
    handler = partial(_QuietHandler, directory=published)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("KEEPSIGHT_MODEL_MIRROR", url + "/")
        yield url
        server.shutdown()


@pytest.fixture(scope="session")
def campus(shared):
    """The folder of a clip of people who walk, and its first 41 frames."""
    folder = shared / "data" / "multi" / "PETS09-S2L1"
    video = cv2.VideoCapture(str(folder / "video.mp4"))
    return folder, [video.read()[1] for _ in range(41)]
