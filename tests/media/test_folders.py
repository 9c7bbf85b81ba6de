import cv2
import pytest

from service.media.errors import MediaError
from service.media.folders import list_images, read_images
from service.media.images import encode_jpeg
from service.media.pictures import MAX_PIXELS
from service.media.progress import Progress
from tests.media.samples import picture


def listed(folder, names):
    for name in names:
        (folder / name).write_bytes(encode_jpeg(picture()))
    return [path.name for path in list_images(folder)]


@pytest.mark.parametrize(
    "frames",
    [
        [f"{number}.{'JPG' if number % 10 == 0 else 'jpg'}" for number in range(1, 101)],
        ["cam2_9.png", "cam2_10.png", "cam2_011.png"],
        ["99.95.jpg", "100.05.jpg", "100.1.jpg", "100.15.jpg"],
    ],
)
def test_frames_come_in_numeric_order_without_strays(tmp_path, frames):
    (tmp_path / "0.jpg").mkdir()
    strays = ["Thumbs.db", "._1.jpg", "groundtruth.txt", "cover.png", "3 (copy).jpg"]
    assert listed(tmp_path, strays + frames) == frames


def test_names_without_numbers_come_in_alphabetical_order(tmp_path):
    assert listed(tmp_path, ["b.jpg", "C.jpg", "a.jpg"]) == ["a.jpg", "b.jpg", "C.jpg"]


@pytest.mark.parametrize(
    ("names", "cause"), [(["notes.txt"], "holds no"), (["1.jpg", "01.png"], "same number")]
)
def test_a_folder_with_no_clear_order_is_refused(tmp_path, names, cause):
    with pytest.raises(MediaError, match=cause):
        listed(tmp_path, names)


def test_pictures_are_timed_by_the_rate_and_a_bad_one_is_named(tmp_path):
    listed(tmp_path, ["1.jpg", "2.jpg"])
    (tmp_path / "3.jpg").touch()
    pictures = read_images(list_images(tmp_path), MAX_PIXELS, fps=10)
    assert [next(pictures)[:2], next(pictures)[:2]] == [(0, 0.0), (1, 0.1)]
    with pytest.raises(MediaError, match=r"3\.jpg: The image is empty"):
        next(pictures)


def test_a_damaged_image_is_skipped_and_counted(tmp_path):
    for index in range(3):
        data = cv2.imencode(".jpg", picture(index))[1].tobytes()
        (tmp_path / f"{index}.jpg").write_bytes(data[:700] if index == 1 else data)
    progress = Progress()
    pictures = read_images(list_images(tmp_path), 10**6, 10, progress)
    assert [one[:2] for one in pictures] == [(0, 0), (2, 0.2)]
    assert progress.skipped == 1
