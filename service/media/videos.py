"""Video files, recognised by content, as upright pictures on one growing timeline."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from itertools import islice
from typing import IO

from av.video.reformatter import VideoReformatter

from service.media.colours import as_bgr
from service.media.decoding import Damage, Decoded, Decoder
from service.media.errors import MediaError
from service.media.opening import open_container, still_image
from service.media.pictures import Picture
from service.media.progress import Progress

_FRAMES_AFTER_DAMAGE = 20
"""Decoders reorder frames, so the gap that damage leaves may come this many frames later."""
_LONGEST_DAMAGE_SECONDS = 60
"""A longer gap in time is a pause between two recordings."""
_MOST_CUT_FRAMES, _MOST_CUT_SHARE = 2, 0.05
"""A file that lacks more of its stated length than both of these was not sent whole."""


@dataclass(frozen=True, slots=True)
class VideoInfo:
    """`width` and `height` are those of the first picture. `frames` is an estimate."""

    width: int
    height: int
    fps: float
    frames: int
    pixel_aspect: float = 1.0
    """A pixel's width over its height."""
    timed: bool = True
    """Whether the file states its times or its rate. If not, `fps` is a guess."""


def probe_video(file: IO[bytes], max_pixels: int) -> VideoInfo:
    """Checks that a first picture can be decoded, and describes the video."""
    with _open(file, max_pixels) as decoder:
        first, _ = next(_with_next(decoder.frames(), decoder))
        size = decoder.orientation.size(first.frame.width, first.frame.height)
        pixel_aspect = decoder.pixel_aspect
    with _open(file, max_pixels) as decoder:
        frames = decoder.estimate_frames()
        return VideoInfo(*size, decoder.fps, frames, pixel_aspect, not decoder.bare_jpegs)


def read_frames(
    file: IO[bytes],
    max_pixels: int,
    start: int = 0,
    progress: Progress | None = None,
    fps: float | None = None,
) -> Generator[Picture]:
    """The pictures from number `start` on, which are the same wherever the reading starts.

    Frames that cannot be decoded are skipped, and get no number. `progress` is kept level with the
    pictures; if an earlier reading left it at `start`, decoding resumes at the last key frame.
    `fps` times a file that states no rate. A file that lacks much of its stated length raises
    MediaError after its last good picture.
    """
    progress = progress or Progress()
    if progress.frames == start and progress.key_byte is not None and progress.key_pts is not None:
        with _open(file, max_pixels) as decoder:
            frames = decoder.frames_from_key(progress.key_byte, progress.key_pts)
            given = start - progress.key_frame
            if sum(1 for _ in islice(frames, given)) == given:
                yield from _pictures(frames, decoder, start, progress, fps)
                return
    for field in fields(progress):
        setattr(progress, field.name, field.default)
    with _open(file, max_pixels) as decoder:
        yield from _pictures(decoder.frames(), decoder, start, progress, fps)


@contextmanager
def _open(file: IO[bytes], max_pixels: int) -> Iterator[Decoder]:
    with open_container(file, max_pixels) as container:
        yield Decoder(file, container, max_pixels)


def _pictures(
    frames: Iterator[Decoded], decoder: Decoder, start: int, progress: Progress, fps: float | None
) -> Iterator[Picture]:
    """Numbers and times `frames`, which follow `progress`, and converts those from `start` on."""
    converter = VideoReformatter()
    period = 1 / ((fps if decoder.bare_jpegs else None) or decoder.fps)
    progress.untimed = decoder.bare_jpegs and not fps
    for decoded, following in _with_next(frames, decoder, resumed=progress.frames > 0):
        number = progress.frames
        timestamp = _timestamp(decoded, following, period, progress)
        gap = timestamp - (progress.timestamp or 0)
        _count_damage(decoded.damage, progress)
        since = progress.since_damage
        near_damage = since is not None and since < _FRAMES_AFTER_DAMAGE
        if near_damage and gap < _LONGEST_DAMAGE_SECONDS:
            progress.missing += max(round(gap / period) - 1, 0)
        progress.note_skips()
        if decoded.key_byte is not None and not near_damage:
            progress.key_frame, progress.key_byte = number, decoded.key_byte
            progress.key_pts = decoded.frame.pts
        progress.frames, progress.timestamp = number + 1, timestamp
        if number >= start:
            image = decoder.orientation.apply(as_bgr(decoded.frame, converter))
            yield Picture(number, timestamp, image)
    _finish(decoder, progress)


def _with_next(
    frames: Iterator[Decoded], decoder: Decoder, resumed: bool = False
) -> Iterator[tuple[Decoded, Decoded | None]]:
    """Each frame with the one after it. Raises MediaError if there is no moving picture."""
    current = next(frames, None)
    if current is None and not resumed:
        cause = "cut short" if decoder.cut else "cut short or damaged"
        raise MediaError("damaged_video", f"The video is {cause} before its first frame.")
    first = not resumed
    while current is not None:
        try:
            following = next(frames, None)
        except MediaError:
            yield current, None
            raise
        # A phone's JPEG may carry a second, smaller image, such as a gain map.
        alone = following is None or following.frame.width != current.frame.width
        if first and alone and decoder.bare_jpegs:
            raise still_image()
        yield current, following
        current, first = following, False


def _timestamp(
    decoded: Decoded, following: Decoded | None, period: float, progress: Progress
) -> float:
    """A frame's time, later than the last. Where the file's clock restarts, the offset grows."""
    if (last := progress.timestamp) is None:
        return 0.0
    if decoded.seconds is None:
        return last + period
    own = decoded.seconds + progress.offset
    if following and following.seconds is not None:
        after = following.seconds + progress.offset
        if last < after and not last < own <= after:  # This frame alone is out of line.
            return (last + after) / 2
    if own > last:
        return own
    progress.offset += last + period - own
    progress.rewinds += last - own > period
    return last + period


def _count_damage(damage: Damage, progress: Progress) -> None:
    progress.undecodable += damage.undecodable
    if damage.suspected:
        progress.since_damage = 0
    elif progress.since_damage is not None:
        progress.since_damage += 1


def _finish(decoder: Decoder, progress: Progress) -> None:
    """Counts what is missing after the last frame, and fails a file that was not sent whole."""
    _count_damage(decoder.damage, progress)
    progress.note_skips()
    damaged = progress.since_damage is not None
    short = decoder.frames_short_of_header(progress.frames, progress.skipped, damaged)
    if decoder.cut and short > max(_MOST_CUT_FRAMES, _MOST_CUT_SHARE * (progress.frames + short)):
        raise MediaError(
            "damaged_video",
            f"The video is cut short after {progress.frames} frames. Send the whole file.",
        )
    if short:
        progress.missing = progress.skipped + short
    progress.cut = decoder.cut
    progress.note_skips()
