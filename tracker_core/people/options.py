"""The tuned constants of recognising people. `benchmarks.people` measures them."""

from typing import NamedTuple


class ViewOptions(NamedTuple):
    """Which of a track's views go into its signature."""

    frames_an_embedding: float = 8.0
    longest_wait: float = 0.75
    """A session's budget, over all its tracks: an embedding in so many frames, or seconds."""
    burst_seconds: float = 3.0
    """For how long an unused budget adds up."""
    overdrafts: tuple[float, ...] = (5.0, 1.5, 0.0)
    """How many seconds ahead the budget may be spent on a track with no view, with fewer than
    `first_views` clear ones, and with more."""
    least_gap: float = 0.25
    """Seconds between two views of a track."""
    gap_growth: float = 0.6
    usual_gap: float = 2.5
    late_gap_growth: float = 0.1
    """The gap is a share of the track's age up to `usual_gap` seconds, and then a smaller share,
    so that a long stay costs little more than a short one."""
    most_crowding: float = 0.1
    """The largest share of a clear view that other tracks may cover."""
    patience: float = 0.6
    """Seconds after which a track that lacks a clear view takes a crowded or cut one."""
    most_occlusion: float = 0.3
    """The largest share of such a view that tracks in front may cover."""
    poor_weight: float = 0.25
    """The weight of such a view, against a clear one."""
    hidden_weight: float = 0.04
    most_hidden_weight: float = 0.1
    """The weight of a view that is more hidden still, and that below which a track takes them."""
    least_height: float = 24.0
    """Pixels below which the embedder is not asked."""
    clear_aspect: float = 0.55
    most_aspect: float = 1.0
    """Width over height, above which a box shows only part of a person, and too little."""
    picture_gain: float = 1.1
    """How much clearer a view must be to replace a track's picture."""
    most_pictures: int = 8
    """How many tracks get a picture in one frame. Each costs a server a durable write."""


class MatchOptions(NamedTuple):
    """When a signature is taken for a known person's."""

    first_views: int = 3
    first_seconds: float = 2.0
    """A track is first given a person after so many clear views, or else so many seconds."""
    least_seconds: float = 0.5
    """For how long a track must have been seen to be a new person."""
    longest_tentative: float = 0.5
    """For how many seconds before it is reported a track may overlap its person's previous one."""
    review_growth: float = 1.4
    """The decision is reviewed each time that the views' weight has grown by this factor."""
    join_score: float = 0.7
    """The least score at which a track joins a known person."""
    margin: float = 0.05
    """The cosine by which that person must lead another who was seen together with them."""
    slack: float = 0.1
    """The cosine by which a track may then fall short, and stay that person."""
    candidates: int = 32
    """How many of the most similar visits name the people to compare with."""
    least_people: int = 10
    most_people: int = 3000
    """The bounds on how many people a score allows for."""
    record_gap: float = 1.0
    record_growth: float = 0.1
    """A current visit's last time is brought up to date after the longer of these: seconds, and
    a share of its length."""


class ContestOptions(NamedTuple):
    """When a detection is embedded, and what that does to its affinities, which are log-odds."""

    margin: float = 3.0
    """The affinity within which a second track contends for a box."""
    return_seconds: float = 0.7
    """The absence after which a track's next box is checked."""
    return_cosine: float = 0.4
    """The cosine below which a returning track loses affinity."""
    weight: float = 20.0
    most_loss: float = 8.0
    """The affinity that is lost for each unit of cosine, and at most."""
    overdraft_seconds: float = 0.0
    """How far ahead contests may spend the budget of embeddings."""


class Look(NamedTuple):
    """The size of the detector's input, and the height in it of the person that it is about."""

    width: int
    height: int
    person_height: float


class DrawnOptions(NamedTuple):
    """How drawn people are checked, and found again."""

    most_aspect: float = 0.6
    """Width over height, above which a drawn box is not taken for a person's."""
    crop_size: tuple[int, int] = 64, 128
    most_crops: int = 3
    crop_gap: float = 0.4
    """Crops that are put by for a first doubt: their size, their number, and seconds between."""
    period: float = 0.5
    crowded_period: float = 1.0
    backoff: float = 0.3
    longest_period: float = 2.0
    """Seconds between checks of a person in doubt, and of one who overlaps another. They grow to a
    share of the time in doubt, up to the longest."""
    calm_period: float = 1.0
    """Seconds between close-ups of a person who is not in doubt."""
    calm_views: int = 7
    """Until a signature has so many views, some of those close-ups add one."""
    most_checks: int = 2
    """In one frame."""
    search_seconds: float = 10.0
    """The doubt after which only the engine's own finds are checked."""
    exit_widths: float = 0.5
    """How near the frame's side, in its own widths, a box is lost because the person has left."""
    crowded: float = 0.3
    """The share of a box that another must cover for the two to be confused."""
    least_confidence: float = 0.5
    """The engine's confidence below which a sighting is in doubt."""
    close_up: Look = Look(96, 128, 92.0)
    surroundings: Look = Look(320, 160, 72.0)
    scene: Look = Look(640, 384, 56.0)
    wide_after: float = 2.0
    """The looks at a track's box and around it, and the seconds of doubt before the widest."""
    stretch: float = 1.2
    """How much a look widens people, which raises the detector's scores."""
    least_score: float = 0.4
    most_boxes: int = 4
    """The most detections that one check embeds."""
    same_box: float = 0.4
    good_box: float = 0.65
    """The overlaps at which a detection shows a track's object, and needs to correct nothing."""
    better: float = 0.02
    """The cosine by which a detection between those overlaps must beat the engine's box."""
    sure: float = 0.65
    """The cosine above which the engine's box is right, with no need of the detector."""
    alike: float = 0.4
    """The cosine above which it is right, if the detector has no better one."""
    same: float = 0.5
    stranger: float = 0.25
    """The cosines above which a box shows the track's person, and below which not."""
    near_gain: float = 0.25
    """What a cosine gains for a box just where the track is."""
    confidence: float = 0.9
    """That of a track which has been found by its signature."""


class Calibration(NamedTuple):
    """The log-likelihood ratio that two signatures show one object is linear in their cosine."""

    slope: float
    even: float
    """The cosine that is as likely of one object as of two."""


VIEWS = ViewOptions()
MATCH = MatchOptions()
CONTESTS = ContestOptions()
DRAWN = DrawnOptions()
EMBEDDING_SCORE = Calibration(22.0, 0.395)
HOGC_SCORE = Calibration(16.0, 0.894)
