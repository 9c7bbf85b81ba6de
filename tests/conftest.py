import os
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import settings

from service.media import encoding, scene
from tests.servers import Processes, Server, Stack, missing

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Tests must never reach the Redis or the data of a service that this shell is set up for.
for name in [name for name in os.environ if name.startswith("KEEPSIGHT_")]:
    if name != "KEEPSIGHT_TEST_DATA":
        del os.environ[name]
# Nor a publisher of weights, nor the weights that this user has installed.
os.environ["KEEPSIGHT_DOWNLOAD_MODELS"] = "false"
os.environ["KEEPSIGHT_MODEL_DIR"] = os.devnull
# Tests keep every core busy, which would starve jobs that give way.
os.environ["KEEPSIGHT_JOB_NICENESS"] = "0"


@pytest.fixture(scope="session")
def shared():
    """The folder of annotated clips (`data/`) and weights (`models/`), which users may not have."""
    folder = Path(os.environ.get("KEEPSIGHT_TEST_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        missing("no annotated clips: set KEEPSIGHT_TEST_DATA to a folder with data/ and models/")
    return folder


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """The first 25 frames of the generated scene, as an MP4."""
    path = tmp_path_factory.mktemp("clip") / "scene.mp4"
    encoding.write_video(path, islice(scene.pictures(), 25))
    return path


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A `keepsight serve` with two workers, shared by all tests: kill nothing of it."""
    with Server(tmp_path_factory.mktemp("server"), workers=2) as running:
        yield running


@pytest.fixture(scope="session")
def seeing(shared, tmp_path_factory):
    """A `keepsight serve` that has the weights. Its one worker may be killed."""
    env = {"KEEPSIGHT_MODEL_DIR": str(shared / "models"), "KEEPSIGHT_JOB_COMMIT_SECONDS": "0.02"}
    with Server(tmp_path_factory.mktemp("seeing"), env=env) as running:
        yield running


@pytest.fixture
def stack(tmp_path):
    """Two Redis servers of the test's own, to which it adds APIs and workers."""
    with Stack(tmp_path / "stack") as running:
        yield running


@pytest.fixture
def processes(tmp_path):
    """Starts any program, and ends it with the test."""
    with Processes(tmp_path / "processes") as running:
        yield running
