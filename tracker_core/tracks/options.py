"""The tuned constants of tracks' motion and life cycle. Kernels compile them in."""

from typing import NamedTuple


class MotionOptions(NamedTuple):
    """The Kalman filter. Variances are in the units of `tracks.estimate`."""

    starting_speed: float = 1.5
    """The standard deviation of a new object's velocity."""
    position_noise: float = 0.006
    """Process noise: the variance that a calm object's position gains in a second."""
    velocity_noise: float = 0.05
    """Process noise: the variance that a calm object's velocity gains in a second."""
    manoeuvre_noise: float = 0.03
    """What the velocity's variance also gains in a second, as a share of the squared speed."""
    height_noise: float = 0.008
    """Process noise: the variance that the height gains in a second."""
    aspect_noise: float = 0.04
    """Process noise: the variance that the aspect ratio gains in a second."""
    starting_growth: float = 0.15
    """The standard deviation of a new object's growth, in the logarithm of its size a second."""
    growth_noise: float = 0.02
    """Process noise: the variance that the growth gains in a second."""
    growth_seconds: float = 0.3
    """The time in which the growth of a missed track fades to 1/e."""
    border_noise: float = 1.0
    """What height and aspect also gain in a second, where the frame's edge cuts the box off."""
    border_reach: float = 0.55
    """A box counts as cut off if its centre is within this share of its side from the edge."""
    coasting_seconds: float = 2.0
    """The time in which a missed track's velocity fades to 1/e, which bounds how far it coasts."""
    noise_scale_rate: float = 0.25
    """How fast the adaptive noise scale follows the normalised innovation, of which 1 is usual."""
    most_noise_scale: float = 1000.0
    most_innovation: float = 10.0
    """The largest normalised innovation that the noise scale takes in."""
    jump_innovation: float = 3.0
    """The normalised innovation beyond which the prediction is doubted, not the measurement."""
    drawn_noise: tuple[float, float, float] = 0.03**2, 0.1**2, 0.2**2
    """The variances of a box from an operator or an engine: position, height and aspect."""


class LifeCycleOptions(NamedTuple):
    lost_after: float = 0.8
    """Seconds unseen after which an occluded track is lost."""
    unseen_confidence: float = 0.5
    """The highest confidence of a box that is only a prediction."""
    most_votes: float = 30.0
    """The sum that a track's label votes are kept to, so that its label can still change."""
    most_labels: int = 4
    edge_clarity: float = 0.5
    """How clear a view that touches the frame's edge is, against one that does not."""
    most_tracks: int = 2000
    """Beyond this number, detected tracks are ended early: those unseen for longest first."""


class EditOptions(NamedTuple):
    same_object_overlap: float = 0.5
    """The overlap above which a drawn box takes over a detected track, and does not repeat it."""
    allowed_overlap: float = 0.4
    """The overlap above which two drawn boxes are meant to share an object, as face and head."""
    operator_delay: float = 0.5
    """The seconds by which an operator's picture is taken to be old."""


MOTION, LIFE_CYCLE, EDITS = MotionOptions(), LifeCycleOptions(), EditOptions()
