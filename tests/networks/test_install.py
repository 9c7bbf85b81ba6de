"""Installing published weights, from a folder and from a local server."""

import pytest

from tests.fused.scenes import follow, picture, walk
from tracker_core import MissingWeightsError, Tracker, install_weights, require_weights
from tracker_core.networks.weights import BUILT_IN, NANOTRACK

BACKBONE, HEAD = NANOTRACK.files


def test_without_weights_the_message_gives_the_command(models):
    with pytest.raises(MissingWeightsError, match="keepsight models install"):
        Tracker(engine="neural")
    assert not models.exists()


def test_downloaded_weights_track(models, mirror, monkeypatch):
    monkeypatch.setenv("KEEPSIGHT_MODEL_MIRROR", f"{mirror}/elsewhere")
    assert install_weights(url=f"{mirror}/nanotrack") == models / "nanotrack"
    boxes = walk(range(5))
    last = follow(Tracker(engine="neural"), map(picture, boxes), boxes[0])[-1]
    assert last.box.overlap(boxes[-1]) > 0.7


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_mirror_is_laid_out_like_the_model_folder(models, mirror, name):
    pieces = []
    folder = install_weights(name=name, progress=pieces.append)
    assert folder == require_weights(name)
    assert {path.name for path in folder.iterdir()} == set(BUILT_IN[name].files)
    assert sum(pieces) == sum(path.stat().st_size for path in folder.iterdir())


@pytest.mark.parametrize(
    ("name", "inside"),
    [
        ("nanotrack", ""),
        ("nanotrack", "nanotrack"),
        ("people-vehicles", ""),
        ("people-vehicles", "person-vehicle-bike-detection-2000"),
        ("people-vehicles", "person-vehicle-bike-detection-2000/FP16-INT8"),
    ],
)
def test_installs_from_a_folder(models, shared, name, inside):
    folder = install_weights(shared / "models" / inside, name=name)
    assert {path.name for path in folder.iterdir()} == set(BUILT_IN[name].files)


@pytest.mark.parametrize("change", [lambda content: content[:-1], lambda content: content + b" "])
def test_a_changed_file_installs_nothing(models, published, mirror, change):
    head = published / "nanotrack" / HEAD
    head.write_bytes(change(head.read_bytes()))
    for source in None, published:
        with pytest.raises(MissingWeightsError, match="SHA-256"):
            install_weights(source)
    assert not models.exists()


def test_a_missing_file_is_named(models, published, mirror):
    (published / "nanotrack" / HEAD).unlink()
    for source in None, published:
        with pytest.raises(MissingWeightsError, match=HEAD):
            install_weights(source)


def test_a_mirrors_password_is_not_shown(models, mirror, monkeypatch):
    monkeypatch.setenv("KEEPSIGHT_MODEL_MIRROR", mirror.replace("//", "//me:secret@") + "/wrong")
    with pytest.raises(MissingWeightsError, match="404") as caught:
        install_weights()
    assert "secret" not in str(caught.value)


def test_weights_that_were_damaged_later_are_refused(models, published):
    (install_weights(published) / HEAD).write_bytes(b"")
    with pytest.raises(MissingWeightsError, match="keepsight models install"):
        Tracker(engine="neural")
