"""What a session learns about its detector, so that no constant has to suit them all."""

from dataclasses import dataclass, field

from tracker_core.identity.motion import Errors, Motion, Noise

PERSISTENCE = 2.0
"""A detector's whole error over its jitter: part of the error lasts from frame to frame."""
ODD_SHAPE = 4.0
"""The squared error in shape, in deviations, that halves the trust in a detection."""

_LEAST_JITTER = 1e-5
_LEAST_SHAPE_VARIANCE = 1e-3
_OUTLIER = 9.0
_REMEMBERED_BOXES = 200
_REMEMBERED_RUNS = 110


@dataclass(slots=True)
class Habits:
    """Running means. Each starts from a guess that counts as a few observations."""

    jitter: Noise = field(default_factory=lambda: Noise(0.035**2, 0.05**2, 0.1**2))
    boxes: int = 3
    disorder: float = 0.05
    """The share of detections that do not continue a track from the detector's previous run."""
    runs: int = 10
    last_run: int | None = None
    """The frame on which the detector last ran."""

    def noise(self, doubt: float = 1.0) -> Noise:
        """The variances of a detection that is `doubt` times less sure than most."""
        jitter, factor = self.jitter, PERSISTENCE * doubt
        return Noise(factor * jitter.position, factor * jitter.height, factor * jitter.aspect)

    def noise_of(self, motion: Motion, errors: Errors, doubt: float) -> Noise:
        """The same, and more if its shape is odd, as that of a part or of two objects is."""
        usual = self.noise(doubt)
        odd = errors[2] ** 2 / (motion.height_variance + usual.height + _LEAST_SHAPE_VARIANCE)
        odd += errors[3] ** 2 / (motion.aspect_variance + usual.aspect + _LEAST_SHAPE_VARIANCE)
        return self.noise(doubt * (1 + odd / ODD_SHAPE))

    def learn_jitter(self, taller: float, wider: float, aspect: float) -> None:
        """Take in the change in height and aspect between two detections of one object.

        An object may move as it likes, but it changes size slowly. So the jitter of positions is
        inferred from that of sizes: both come from the same four edges.
        """
        self.boxes = min(self.boxes + 1, _REMEMBERED_BOXES)
        jitter = self.jitter
        position = (taller**2 / aspect + (taller + wider) ** 2 * aspect) / 20
        jitter.position = self._mean(jitter.position, position)
        jitter.height = self._mean(jitter.height, taller**2 / 2)
        jitter.aspect = self._mean(jitter.aspect, wider**2 / 2)

    def learn_order(self, continued: int, detections: int) -> None:
        """Take in how many of one run's detections continued a track."""
        self.runs = min(self.runs + 1, _REMEMBERED_RUNS)
        self.disorder += (1 - continued / detections - self.disorder) / self.runs

    def _mean(self, mean: float, value: float) -> float:
        return mean + (min(value, _OUTLIER * mean) + _LEAST_JITTER - mean) / self.boxes
