"""The tuned constants of a network detector, for each effort.

Times are in seconds. An object's size is the longer side of its box, and sizes that are said to be
"in the input" are in pixels of the picture that the network is given.
"""

from typing import NamedTuple


class NetworkOptions(NamedTuple):
    # Scans: looks at the whole frame.
    scan_pixels: int = 640 * 384
    """The area of a scan's input."""
    most_zoom: float = 2.0
    """The most that a scan enlarges a small frame."""
    scan_interval: float = 2.0
    """Between scans while anything moves."""
    quiet_scan_interval: float = 15.0
    """Between scans while nothing does."""
    moving_scan_interval: float = 0.35
    """Between scans while much of the picture changes, as when the camera moves."""
    most_scan_backoff: float = 1.5
    """What that interval grows to while such scans find nothing at all."""

    # Close-ups: looks at one track or candidate, at the scale that suits the network.
    upright_input: tuple[int, int] = 96, 128
    upright_height: float = 96.0
    """The height in the input of an object that is taller than wide."""
    upright_stretch: float = 1.2
    """How much such an object is widened, which raises the network's scores."""
    upright_above: float = 1.3
    """The height over the width from which an object counts as upright."""
    wide_input: tuple[int, int] = 96, 96
    wide_size: tuple[float, float] = 62.0, 58.0
    """The width and height in the input of any other object, whatever its shape."""
    shared_scale: float = 1.25
    """A close-up serves another track whose size differs by at most this factor."""
    shared_region: tuple[float, float] = 0.9, 0.94
    """The share of its width and height, about the centre, in which that track must lie."""
    mirror: bool = False
    """Whether to average each close-up with that of the mirrored picture."""
    close_up_interval: float = 0.25
    """Between close-ups of a track that moves."""
    most_drift: float = 0.004
    """The drift variance at which a track gets its close-up sooner. A poor match adds more."""
    doubt_interval: float = 0.06
    """Between close-ups of a track that is tentative or that its template has not found."""
    longest_interval: float = 10.0
    """A track that has stood still for some time waits that long, up to this."""
    missed_backoff: float = 0.5
    """The interval for a track that is not found, as a share of the time that it has been gone."""
    tentative_backoff: float = 0.4
    """The interval for a tentative track, as a share of its age."""
    give_up_after: float = 3.0
    """The time unseen after which only scans and change can find a track again."""
    most_close_ups: int = 24
    """In one frame. The tracks that have waited longest for their interval come first."""

    # Probes: looks at change that no track explains.
    probe_input: tuple[int, int] = 160, 160
    probe_size: float = 72.0
    """The size in the input of the area that has changed."""
    most_probe_zoom: float = 2.0
    """The most that a probe enlarges beyond a scan."""
    most_probes: int = 2
    """In one frame."""
    widespread: float = 0.1
    """The share of the picture whose change calls for a scan instead."""

    # Detections.
    least_score: float = 0.1
    least_new_score: float = 0.25
    """A weaker box may continue a track, but is not worth a close-up or a track of its own."""
    least_size: float = 24.0
    """The size in the input below which the network is not expected to find an object."""
    border: float = 2.0
    """A box this near the input's edge, but not the frame's, shows only a part of its object."""
    same_object: float = 0.6
    """The overlap above which boxes of two looks are on one object."""
    most_candidates: int = 12
    """The most new objects in a frame that get a close-up before they may start a track."""
    sure_logit: float = 1.2
    """The mean score logit that confirms a track which has not moved. Foliage stays below it."""
    sure_person_logit: float = 0.0
    """The same for a person, whom the network seldom sees in anything else."""
    least_travel: float = 0.5
    """How far any other track must move to be confirmed, in units of its size."""


class ChangeOptions(NamedTuple):
    """The map of change, which compares small grey pictures cell by cell."""

    pixels: int = 160 * 120
    cell: int = 4
    """The side of a cell, in pixels of those pictures."""
    interval: float = 0.1
    """Between comparisons. Over a shorter time, a slow object changes too little."""
    threshold: int = 14
    """The grey levels by which a pixel must differ."""
    least_pixels: int = 2
    """The pixels of a cell that must differ."""
    margin: float = 0.15
    """How far around its box a track explains change, in units of its size."""
    first_wait: float = 0.15
    """After a look at a cell's change, the time before the next. It doubles with each."""
    longest_wait: float = 5.0
    novel_wait: float = 0.25
    """The wait below which a cell's change is news."""
    forgiveness: float = 0.05
    """What a cell's wait shrinks by in each second without change, as a share of itself."""


EFFORTS = {
    "balanced": NetworkOptions(),
    "best": NetworkOptions(
        scan_pixels=960 * 544,
        scan_interval=0.5,
        quiet_scan_interval=5.0,
        moving_scan_interval=0.2,
        close_up_interval=0.03,
        doubt_interval=0.03,
        mirror=True,
        most_close_ups=48,
        most_probes=6,
    ),
}
CHANGE = ChangeOptions()
