"""The tuned constants of association. Kernels compile them in.

An affinity is in log-odds: above 0, a box is more likely that track's than something new. A
track's existence and a detection's score logit are log-odds too.
"""

from typing import NamedTuple


class AffinityOptions(NamedTuple):
    continuing: float = 5.0
    """The affinity of a box just where a track in view was expected, under full clutter."""
    clutter_weight: float = 1.5
    """What that gains each time that the detector's clutter rate falls by a factor of e."""
    most_clutter: float = 0.2
    """A higher clutter rate counts as this, or tracks that failed once could never continue."""
    least_clutter: float = 0.005
    """Added to the clutter rate, so that no detector is trusted without bound."""
    returning: float = 6.5
    """The affinity of a box just where a track that the detector has missed was expected."""
    staleness: float = 0.5
    """What `returning` loses each time that the absence grows by a factor of e."""
    anywhere: float = -3.0
    """The log-odds that a lost track returns at any place in the frame, and not where expected."""
    position_slack: float = 0.06**2
    height_slack: float = 0.08**2
    aspect_slack: float = 0.15**2
    """The three variances that are allowed for even under a perfect detector."""
    neutral_variance: float = 0.1**2
    """The variance of a position that neither adds to an affinity nor takes from it."""
    degrees_of_freedom: float = 5.0
    """Of the Student's t distribution of errors: objects swerve, and detectors slip."""
    other_label: float = 4.0
    """What a pair loses if their labels differ. Detectors confuse car and truck."""
    other_label_if_lost: float = 8.0
    strong_logit: float = 2.0
    weakness_penalty: float = 0.5
    """What a detection's affinities lose for each unit of its score logit below `strong_logit`."""


class AssignmentOptions(NamedTuple):
    youth_penalty: float = 2.0
    """What a new track's affinities lose, so that an old one keeps its object; 1 less a second."""
    tentative_penalty: float = 2.5
    """What a tentative track's affinities lose as well."""
    kept_share: float = 0.1
    """The share of its affinity that a track keeps despite both, until the detector misses it.

    A fast object's first step has a low affinity, and would otherwise never be taken.
    """
    part_share: float = 0.25
    """A box that covers less of a track than this is less likely a duplicate of it."""


class ExistenceOptions(NamedTuple):
    confirm_at: float = 2.0
    """The existence at which a track is reported. One detection that scores 0.89 gives it."""
    most: float = 8.0
    least: float = -4.0
    """The existence at which a tentative track ends, and below which none starts."""
    match_gain: float = 0.5
    """What a detection adds beyond its score logit, for being where the track was expected."""
    miss_loss: float = 1.5
    duplicate_penalty: float = 6.0
    """What a detection's gain loses for lying wholly within another track."""
    crowded_penalty: float = 2.0
    """What it loses for lying wholly within any track in view, whose object may be the same."""
    duplicate_share: float = 0.1
    """The share of its gain that it keeps even so: one that keeps coming is an object at last."""
    most_misses: int = 2
    """The runs in a row that may miss a tentative track."""
    anchor_logit: float = 1.0
    """The score logit from which an object counts as present while its pixels stay unchanged."""
    anchor_travel: float = 1.0
    """How far, in units of its size, a client's object must also have come for that."""
    same_box: float = 0.75
    """The overlap above which two boxes of one run are one object under two labels."""
    visible_share: float = 0.7
    """The share of a track's box that a run must have looked at to miss it."""


class MeasurementOptions(NamedTuple):
    weak_noise: float = 2.0
    """How much noisier a box is for each unit of score logit below its track's mean."""
    crowded_noise: float = 2.0
    """How much noisier a box is if another track covers all of it."""
    contested_noise: float = 4.0
    """How much noisier a box is if its margin over another track is below `contested_margin`."""
    contested_margin: float = 5.0
    odd_shape: float = 4.0
    """The squared error in shape, in standard deviations, that doubles a box's noise."""
    least_shape_variance: float = 1e-3
    logit_rate: float = 0.2
    """How fast a track's mean score logit follows its detections."""
    clear_below: float = 0.7
    """The crowding below which a box shows its own object, and is learnt."""
    clear_score_power: float = 8.0
    """The power of a detection's score in the clarity of its view."""
    typical_distance: float = 0.04
    """The distance from a track's gallery at which a view is half as clear: something hides it."""
    learn_every: float = 0.099
    """Seconds between the detections that a track's gallery learns."""


class NoiseOptions(NamedTuple):
    """The prior of a detector's noise model, and how fast the model adapts."""

    jitter: tuple[float, float, float] = 0.035**2, 0.05**2, 0.1**2
    """The variances by which boxes usually jitter: position, height and aspect."""
    clutter_rate: float = 0.05
    best_score: float = 0.6
    credible_runs: int = 5
    """Until so many runs have scored near the best score, that may have been an outlier."""
    near_best: float = 0.8
    outlier_decay: float = 0.1
    """How far such a best score falls, in each run, toward that run's best."""
    prior_boxes: int = 3
    prior_runs: int = 10
    """How many boxes and runs the prior counts as."""
    remembered_boxes: int = 200
    remembered_runs: int = 110
    persistence: float = 2.0
    """A detector's whole error over its jitter: part of the error lasts from frame to frame."""
    least_jitter: float = 1e-5
    outlier: float = 9.0
    """A squared change counts as at most this many times the running mean."""


class DuplicateOptions(NamedTuple):
    duplicate_overlap: float = 0.35
    """The overlap above which two boxes are on one object."""
    taken_overlap: float = 0.3
    """The overlap with a track in view above which a lost track is not re-detected."""
    stranger_distance: float = 0.075
    """The cosine distance from its gallery above which a track among others is not re-detected."""
    unmoved_overlap: float = 0.6
    """The overlap with its last sighting above which a track that turns up has stayed there."""
    clear_overlap: float = 0.1
    """The overlap below which a box shows nothing of another track's object."""
    match_weight: float = 4.0
    """What the engine's `match` adds to a track's affinity for a contested box."""
    decisive_margin: float = 1.0
    """The margin by which another missed track's affinity keeps a lost one from an object."""


AFFINITY, ASSIGNMENT, EXISTENCE = AffinityOptions(), AssignmentOptions(), ExistenceOptions()
MEASUREMENT, NOISE, DUPLICATES = MeasurementOptions(), NoiseOptions(), DuplicateOptions()
