"""Finding annotated clips in a folder: videos, or OTB, VOT and GOT-10k as they are published."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from service.evaluation.truth import Boxes, read_truth
from service.formats.text import open_text
from service.media.errors import MediaError
from service.media.folders import list_images, read_images
from service.media.pictures import MAX_PIXELS, Picture
from service.media.videos import read_frames

_TRUTH_NAMES = "groundtruth.txt", "groundtruth_rect.txt", "groundtruth_rect.[0-9].txt"
_IMAGE_FOLDERS = "img", "color"
_USUAL_FPS, _GOT10K_FPS = 25.0, 10.0
# OTB annotates only a stretch of these clips' images: its first index, and its length.
_OTB_STRETCHES = {
    "david": (299, 471),
    "diving": (0, 215),
    "football1": (0, 74),
    "freeman3": (0, 460),
    "freeman4": (0, 283),
}


@dataclass(frozen=True, slots=True)
class AnnotatedClip:
    name: str
    truth: Boxes
    source: Path | list[Path]
    """A video, or a picture for each frame."""
    fps: float = _USUAL_FPS
    """The rate of pictures. A video has its own timestamps."""

    def pictures(self) -> Generator[Picture]:
        if isinstance(self.source, Path):
            with self.source.open("rb") as file:
                yield from read_frames(file, MAX_PIXELS)
        else:
            yield from read_images(self.source, MAX_PIXELS, self.fps)


def find_clips(folder: Path, names: Sequence[str] = ()) -> list[AnnotatedClip]:
    """The clips in or below `folder`, or those of them with these `names`, in order of name."""
    files = {_name(path, folder): path for path in _truth_files(folder.resolve())}
    if not files:
        raise MediaError(
            "no_clips",
            f"{folder} holds no clips. Each needs a folder with groundtruth.txt or "
            "groundtruth_rect.txt, beside its video or images.",
        )
    if unknown := [name for name in names if name not in files]:
        raise MediaError("no_clips", f"{folder} has no clip named {unknown[0]}.")
    chosen = sorted(set(names) or files, key=str.casefold)
    return [_load(name, files[name]) for name in chosen]


def count_mismatch(boxes: int, frames: int | str) -> MediaError:
    return MediaError(
        "wrong_length",
        f"The ground truth has {boxes} lines for {frames} frames. Give each frame a line, with "
        "0,0,0,0 where the object is absent.",
    )


def _truth_files(folder: Path, above: tuple[Path, ...] = ()) -> list[Path]:
    # One of the files of OTB's Human4 is empty.
    files = [path for name in _TRUTH_NAMES for path in folder.glob(name)]
    if files or folder.resolve() in above:
        return [path for path in files if len(files) == 1 or path.read_bytes().strip()]
    inner = [path for path in folder.iterdir() if path.is_dir()]
    return [path for one in inner for path in _truth_files(one, (*above, folder.resolve()))]


def _name(truth: Path, root: Path) -> str:
    """The clip's folder, and the number of its object if it has several."""
    folder = truth.parent.relative_to(root.resolve()).as_posix()
    return (truth.parent.name if folder == "." else folder) + "".join(truth.suffixes[:-1])


def _load(name: str, path: Path) -> AnnotatedClip:
    folder = path.parent
    try:
        truth, source = read_truth(path.read_bytes()), _source(folder)
        if isinstance(source, list) and len(source) != len(truth):
            if len(truth) == 1:
                raise MediaError(
                    "wrong_length",
                    "Only the first frame has a box, as in GOT-10k's test split. Scoring needs "
                    "one for each frame: use its val or train split.",
                )
            first, length = _OTB_STRETCHES.get(folder.name.lower(), (0, 0))
            if not 0 < length == len(truth) <= len(source) - first:
                raise count_mismatch(len(truth), len(source))
            source = source[first : first + length]
        _mark_absence(truth, folder / "absence.label")
        if not len(truth) or np.isnan(truth[0]).any():
            raise MediaError("no_first_box", "The first frame needs a box to start from.")
    except MediaError as error:
        raise MediaError(error.code, f"{path}: {error}") from None
    fps = _GOT10K_FPS if (folder / "meta_info.ini").exists() else _USUAL_FPS
    return AnnotatedClip(name, truth, source, fps)


def _source(folder: Path) -> Path | list[Path]:
    for name in _IMAGE_FOLDERS:
        if (folder / name).is_dir():
            return list_images(folder / name)
    suffixes = {".mp4", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mpg", ".m4v"}
    videos = [path for path in folder.glob("[!.]*") if path.suffix.lower() in suffixes]
    videos = [path for path in videos if path.stem == "video"] or videos
    if len(videos) > 1:
        raise MediaError("ambiguous_video", "Several videos lie beside it. Name one video.mp4.")
    return videos[0] if videos else list_images(folder)


def _mark_absence(truth: Boxes, labels: Path) -> None:
    """Blanks the frames that GOT-10k's `labels` mark as absent, for which it still gives a box."""
    if labels.exists():
        flags = open_text(labels.read_bytes()).read().split()
        if len(flags) != len(truth):
            raise MediaError("wrong_length", f"{labels.name} has another number of lines.")
        truth[np.array(flags) == "1"] = np.nan
