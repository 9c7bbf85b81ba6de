"""A folder of images as a clip."""

import re
from collections import Counter
from collections.abc import Generator, Sequence
from itertools import pairwise
from pathlib import Path

from service.media.errors import MediaError
from service.media.images import decode_image
from service.media.pictures import Picture
from service.media.progress import Progress

_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff"}
_NUMBER = re.compile(r"([0-9]+(?:\.[0-9]+)?)")


def list_images(folder: Path) -> list[Path]:
    """The frames in a folder, in numeric order.

    Where most names differ in their numbers alone, the other images (a cover, a copy) are strays.
    """
    paths = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in _SUFFIXES and not path.name.startswith(".") and path.is_file()
    ]
    if not paths:
        raise MediaError(
            "no_images",
            f"{folder} holds no JPEG, PNG, WebP, BMP or TIFF images. Name a folder of frames.",
        )
    pattern, count = Counter(map(_pattern, paths)).most_common(1)[0]
    if count > len(paths) / 2:
        paths = [path for path in paths if _pattern(path) == pattern]
    paths.sort(key=_order)
    for one, other in pairwise(paths):
        if _order(one) == _order(other):
            raise MediaError(
                "ambiguous_order",
                f"{one} and {other.name} have the same number. Move one of them away.",
            )
    return paths


def read_images(
    paths: Sequence[Path], max_pixels: int, fps: float, progress: Progress | None = None
) -> Generator[Picture]:
    """The images as pictures, numbered by their places in `paths`.

    With `progress`, which counts them, damaged images are skipped, unless all are.
    """
    failure = None
    for index, path in enumerate(paths):
        try:
            image = decode_image(path.read_bytes(), max_pixels)
        except MediaError as error:
            failure = MediaError(error.code, f"{path}: {error}")
            if progress is None or error.code != "invalid_image":
                raise failure from None
            progress.undecodable += 1
            progress.note_skips()
            continue
        if progress:
            progress.frames, progress.timestamp = progress.frames + 1, index / fps
        yield Picture(index, index / fps, image)
    if failure and progress and not progress.frames:
        raise failure


def _pattern(path: Path) -> str:
    return _NUMBER.sub("0", path.stem.lower())


def _order(path: Path) -> list[str | tuple[int, str]]:
    """A natural sort key for a name. A number may be a time in seconds, with a fraction."""
    return [
        (int(part.partition(".")[0]), part.partition(".")[2]) if index % 2 else part
        for index, part in enumerate(_NUMBER.split(path.stem.lower()))
    ]
