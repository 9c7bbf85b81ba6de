import numpy as np
import pytest

from service.evaluation.datasets import find_clips
from service.media.errors import MediaError
from tests.evaluation.folders import write_clip


def test_otb(tmp_path):
    write_clip(tmp_path / "Football1", 81, "img", "groundtruth_rect.txt", ["1\t2\t3\t4"] * 74)
    for number in 1, 2:
        write_clip(tmp_path / "Jogging", 3, "img", f"groundtruth_rect.{number}.txt")
    write_clip(tmp_path / "Human4", 2, "img", "groundtruth_rect.2.txt")
    (tmp_path / "Human4" / "groundtruth_rect.1.txt").touch()
    lengths = {clip.name: len(list(clip.pictures())) for clip in find_clips(tmp_path)}
    assert lengths == {"Football1": 74, "Human4.2": 2, "Jogging.1": 3, "Jogging.2": 3}


@pytest.mark.parametrize("images", [".", "color"])
def test_vot(tmp_path, images):
    ball = write_clip(tmp_path / "sequences" / "ball", 2, images, lines=["0,0,9,0,9,9,0,9"] * 2)
    (ball / "occlusion.tag").write_text("0\n1\n")
    (tmp_path / "sequences" / "list.txt").write_text("ball\n")
    [clip] = find_clips(tmp_path)
    assert (clip.name, len(clip.source)) == ("sequences/ball", 2)
    assert clip.truth.tolist() == [[-0.5, -0.5, 10, 10]] * 2


def test_got10k(tmp_path):
    folder = write_clip(tmp_path / "GOT-10k_Val_000001", 3)
    (folder / "absence.label").write_text("0\n1\n0\n")
    (folder / "meta_info.ini").write_text("[METAINFO]\nanno_fps: 10Hz\n")
    [clip] = find_clips(tmp_path)
    assert np.isnan(clip.truth[:, 0]).tolist() == [False, True, False]
    assert [picture.timestamp for picture in clip.pictures()] == [0, 0.1, 0.2]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["1,2,3,4"], "test split"),
        (["1,2,3,4"] * 2, "2 lines for 3 frames"),
        (["0,0,0,0", "1,2,3,4", "1,2,3,4"], "first frame"),
    ],
)
def test_refuses_truth_that_does_not_fit(tmp_path, lines, cause):
    write_clip(tmp_path / "clip", 3, lines=lines)
    with pytest.raises(MediaError, match=f"groundtruth.txt: .*{cause}"):
        find_clips(tmp_path)
