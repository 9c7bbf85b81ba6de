"""How far the reading of a clip has come, and what was wrong with the clip so far."""

from dataclasses import dataclass

from service.media.pictures import USUAL_FPS
from tracker_core import Caution


@dataclass(slots=True)
class Progress:
    """A reader keeps this level with the last picture that it gave. It is plain JSON.

    Handed to a new reader, it lets that one resume at a key frame, with the same times and counts.
    """

    frames: int = 0
    """Pictures given."""
    timestamp: float | None = None
    """The last picture's time."""
    offset: float = 0.0
    """Seconds added to the file's own times, so that they keep growing."""
    rewinds: int = 0
    """How often the file's times have started again from earlier."""
    undecodable: int = 0
    """Frames that the decoder refused."""
    missing: int = 0
    """Frames by which damage left the timeline, or the file's stated length, short."""
    since_damage: int | None = None
    """Pictures given since the last sign of damage, if there was one."""
    first_skip: float | None = None
    """The time of the last picture before the first that was skipped."""
    cut: bool = False
    """Whether the file stops inside a frame."""
    untimed: bool = False
    """Whether the file states neither times nor a rate, and none was given."""
    key_frame: int = 0
    """The number of the latest intact key frame."""
    key_byte: int | None = None
    """Where that frame lies in the file, if decoding can start there."""
    key_pts: int | None = None
    """That frame's presentation time, in the stream's own units."""

    @property
    def skipped(self) -> int:
        """How many frames were lost to damage."""
        return max(self.undecodable, self.missing)

    def note_skips(self) -> None:
        """Remembers the last picture's time if it is the first that skipped frames follow."""
        if self.skipped and self.first_skip is None:
            self.first_skip = self.timestamp or 0.0

    @property
    def warnings(self) -> list[Caution]:
        found = []
        if self.skipped:
            lost = "1 frame was" if self.skipped == 1 else f"{self.skipped:,} frames were"
            detail = f"{lost} damaged or missing, and skipped, from {self.first_skip:.2f} s on."
            found.append(Caution("frames_skipped", detail))
        if self.cut:
            detail = "The recording stops abruptly. It was tracked up to there."
            found.append(Caution("video_cut", detail))
        if self.rewinds:
            detail = (
                "The video's timestamps go back, as in recordings that were joined. "
                "Each part was timed on from the one before."
            )
            found.append(Caution("timestamps_go_back", detail))
        if self.untimed:
            detail = (
                f"The video states no frame rate, so {USUAL_FPS:g} a second was assumed. "
                "Set fps if times and speeds matter."
            )
            found.append(Caution("no_frame_rate", detail))
        return found
