import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of annotated clips (`data/`) and weights (`models/`), which users may not have."""
    folder = Path(os.environ.get("KEEPSIGHT_TEST_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("no annotated clips: set KEEPSIGHT_TEST_DATA to a folder with data/ and models/")
    return folder
