from itertools import islice

import pytest

from benchmarks.multi.sequences import PETS, Sequence
from tests.networks.conftest import installed  # noqa: F401


@pytest.fixture(scope="session")
def walkers(shared):
    """Three people who are apart in 14 frames of a real clip: their pictures, one a frame."""
    clip = Sequence(shared / "data" / "multi" / PETS)
    images = list(islice(clip.images(), 14))
    return [
        [
            image[int(box.y) : int(box.y + box.height), int(box.x) : int(box.x + box.width)]
            for image, box in zip(images, path.values(), strict=False)
        ]
        for path in clip.paths.values()
        if 0 in path
    ]
