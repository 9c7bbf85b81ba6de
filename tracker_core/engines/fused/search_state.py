"""How a track has gone of late: where to look for its object, and what quality to ask of it."""

from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from tracker_core.arrays import Doubles
from tracker_core.engines.fused.options import FusedOptions
from tracker_core.engines.fused.refine import Refinement
from tracker_core.engines.protocol import Prediction, Sighting
from tracker_core.frame import Frame
from tracker_core.geometry import grown, share_inside
from tracker_core.values import Box


@dataclass(slots=True)
class SearchState:
    """Models store these numbers in this order. None is in pixels, so frames may change size."""

    age: float = 0
    """The number of frames learnt from."""
    motion_residual: float = 0.0
    """The running mean of the object's distance, in cells, from where it was expected."""
    quality: float = 0.8
    """The running mean of the last few sightings' quality."""
    first_similarity: float = 0.8
    """The running mean, over about a second, of `Refinement.first_similarity`."""
    disagreement: float = 0.0
    """The running mean, over about a second, of `Refinement.disagreement`."""
    doubt: float = 0.0
    """A fading sum over poor sightings and misses, at any of which the track may have switched."""
    distractor: float = 0.0
    """The best quality that a distractor has had of late."""
    clutter: float = 1.0
    """The running mean of the best quality near the prediction while the object is missing."""
    tentative: float = 0.0
    """The seconds for which the latest re-detection is still tentative."""
    redetected_identity: float = 0.0
    """The identity score that the latest re-detection had."""
    searches: float = 0
    """The number of frames with a search since the last sure sighting."""
    sure_right: float = 0.0
    """How far right of the latest sighting the last sure one lies, in widths of the latest."""
    sure_down: float = 0.0
    """How far below the latest sighting the last sure one lies, in heights of the latest."""
    sure_width: float = 1.0
    """The width of the last sure sighting, over that of the latest."""
    sure_height: float = 1.0
    """The height of the last sure sighting, over that of the latest."""
    sure_x: float = 0.0
    """The last sure sighting's x as a share of the frame, which a cut or a blackout cannot drag."""
    sure_y: float = 0.0
    """The last sure sighting's y as a share of the frame."""
    inside: float = 1.0
    """The running mean, over sure sightings, of the share of the box that is in the frame."""
    exited: float = 0
    """1 if the object was last seen leaving the frame, or else 0."""
    stranger: float = -1.0
    """The best identity score that a distractor has had of late."""
    confidence: float = 0.9
    """The running mean, over about a second, of the sightings' confidence."""
    angle: float = 0.0
    """The object's rotation since the first frame, in radians, clockwise on the screen."""
    turn_evidence: float = 0.0
    """The running mean of what a turn adds to an upright object's match: below 0, anticlockwise."""
    own_width: float = 1.0
    """The object's width along its own axes, over that of its upright box."""
    own_height: float = 1.0
    """The object's height along its own axes, over that of its upright box."""
    unchecked: float = 0.0
    """The seconds for which the filter alone has followed the object."""
    steady: float = 0
    """1 if the latest verified sighting lets the filter alone follow the object, or else 0."""
    last_quality: float = 0.0
    """The quality of the latest verified sighting."""
    last_confidence: float = 0.0
    """The confidence of the latest verified sighting."""
    last_visibility: float = 1.0
    """The visibility of the latest verified sighting."""

    @classmethod
    def unpack(cls, packed: Doubles) -> SearchState:
        return cls(*packed.tolist())

    def pack(self) -> Doubles:
        return np.fromiter(_NUMBERS(self), np.float64, len(self.__slots__))

    def note_sighting(
        self, options: FusedOptions, quality: float, refinement: Refinement, sighting: Sighting
    ) -> None:
        """Take in a verified sighting."""
        confidence = sighting.confidence
        self.unchecked, self.last_quality = 0.0, quality
        self.last_confidence, self.last_visibility = confidence, sighting.visibility
        if self.is_given_up(options):
            self.confidence = confidence
        self.confidence += options.confidence_rate * (confidence - self.confidence)
        self.exited = 0
        self.age, self.clutter, rate = self.age + 1, quality, options.history_rate
        self.quality += options.recent_rate * (quality - self.quality)
        self.first_similarity += rate * (refinement.first_similarity - self.first_similarity)
        self.disagreement += rate * (refinement.disagreement - self.disagreement)
        self.doubt = options.doubt_kept * self.doubt + max(options.fair_quality - quality, 0.0) * 2

    def note_steadiness(self, options: FusedOptions, sure: bool) -> None:
        """Decide, after a verified sighting, whether the filter alone may follow for a while."""
        settled = self.age >= options.steady_age and not self.is_turning(options)
        self.steady = (
            sure
            and settled
            and self.last_quality >= options.steady_quality
            and self.last_confidence >= options.steady_confidence
        )

    def note_residual(self, options: FusedOptions, cells: float) -> None:
        self.motion_residual += options.recent_rate * (cells - self.motion_residual)

    def note_search(self, options: FusedOptions, followed: bool) -> None:
        """Count a search, after which the track either stayed with the `followed` box or not."""
        self.searches += 1
        self.doubt += 0.0 if followed else options.miss_doubt

    def note_miss(self, options: FusedOptions, quality: float) -> None:
        """Take in the best `quality` of a frame in which the object was not found."""
        rate = options.clutter_rise if quality > self.clutter else options.clutter_fall
        self.clutter += rate * (quality - self.clutter)

    def note_redetection(self, options: FusedOptions, quality: float, identity: float) -> None:
        """Take in a re-detection, which is tentative unless its quality and identity are high."""
        self.redetected_identity = identity
        certain = quality >= options.tentative_below and identity >= options.far_identity
        self.tentative = 0.0 if certain else options.tentative_seconds

    def note_sure(self, options: FusedOptions, frame: Frame, box: Box) -> None:
        """Take `box` as the last sure sighting."""
        self.sure_right, self.sure_down, self.sure_width, self.sure_height = 0.0, 0.0, 1.0, 1.0
        self.sure_x, self.sure_y = box.centre[0] / frame.width, box.centre[1] / frame.height
        self.searches = 0
        inside = in_view(options, frame, box)
        self.inside += options.history_rate * (inside - self.inside)

    def note_unsure(self, sure: Box, box: Box) -> None:
        """Take `box` as the latest sighting, while `sure` stays the last sure one."""
        self.sure_right = (sure.centre[0] - box.centre[0]) / box.width
        self.sure_down = (sure.centre[1] - box.centre[1]) / box.height
        self.sure_width, self.sure_height = sure.width / box.width, sure.height / box.height

    def quality_to_keep(self, options: FusedOptions, unseen: float) -> float:
        """The quality that the followed box needs, after `unseen` seconds without the object."""
        needed = max(options.lost_below, self.quality * (1 - options.quality_drop))
        to_regain = self.quality_to_regain(options, unseen)
        return needed + min(unseen / options.grace, 1.0) * (to_regain - needed)

    def quality_to_regain(self, options: FusedOptions, unseen: float) -> float:
        """The quality that a re-detection needs: less for an object that nothing resembles."""
        if not 0 < unseen < options.lenient_seconds:
            return options.regain_above
        clear = max(
            self.clutter + options.clutter_margin, self.distractor + options.distractor_margin
        )
        return min(max(clear, options.least_regain), options.regain_above)

    def note_size(self, own: Box, reported: Box) -> None:
        """Take in the object's box along its `own` axes, and its upright box."""
        self.own_width, self.own_height = own.width / reported.width, own.height / reported.height

    def along_own_axes(self, prediction: Prediction) -> Prediction:
        """`prediction`, with boxes that have the object's size along its own axes."""
        if self.own_width == self.own_height == 1:
            return prediction
        box, last = (
            grown(one, self.own_width, self.own_height) for one in (prediction.box, prediction.last)
        )
        return replace(prediction, box=box, last=last)

    def is_given_up(self, options: FusedOptions) -> bool:
        """Whether the track has long been on something doubtful that is unlike the first box."""
        doubtful = self.confidence < options.give_up_below
        return doubtful and self.first_similarity < options.give_up_similarity

    def is_leaving(self, options: FusedOptions, frame: Frame, *boxes: Box) -> bool:
        """Whether the frame's edge cuts more off any of `boxes` than off the object of late."""
        least = options.leaving_below * self.inside
        return min([in_view(options, frame, box) for box in boxes]) < least

    def is_gone(self, options: FusedOptions, frame: Frame, box: Box) -> bool:
        """Whether too little of `box` is in the frame to say what it shows."""
        return in_view(options, frame, box) < options.gone_below * self.inside

    def last_sure(self, last: Box) -> Box:
        """The last sure sighting moved by the camera's motion, given the latest one so moved."""
        x, y = last.centre
        return Box.around(
            x + self.sure_right * last.width,
            y + self.sure_down * last.height,
            last.width * self.sure_width,
            last.height * self.sure_height,
        )

    def motion_sigma(self, options: FusedOptions) -> float:
        """How far, in cells, the object is likely to be from where it is expected."""
        return options.motion_sigma + options.residual_gain * self.motion_residual

    def is_calm(self, options: FusedOptions) -> bool:
        """Whether the object has lately been clear to see, and about where it was expected."""
        return self.motion_residual < options.calm_residual and self.quality > options.calm_quality

    def is_turning(self, options: FusedOptions) -> bool:
        """Whether the object has turned, or has lately matched better when tried turned."""
        return bool(self.angle) or abs(self.turn_evidence) > options.rotation_hint

    def may_skip_checks(self, options: FusedOptions, prediction: Prediction) -> bool:
        """Whether a conclusive peak would do in this frame, with nothing verified or learnt."""
        return (
            bool(self.steady)
            and not prediction.unseen
            and self.unchecked + prediction.interval <= options.steady_seconds
        )

    def expected(self, frame: Frame, prediction: Prediction, momentum: float) -> Box:
        """Where to follow the object. A missed one has the size of its last sure sighting."""
        size = self.last_sure(prediction.last) if prediction.unseen else prediction.last
        (x, y), (next_x, next_y) = prediction.last.centre, prediction.box.centre
        share = 1.0 if prediction.unseen else momentum
        return _inside(frame, x + share * (next_x - x), y + share * (next_y - y), size)

    def priors(self, frame: Frame, prediction: Prediction) -> list[Box]:
        """The likeliest boxes of a missing object. The first is its last sure sighting."""
        sure = self.last_sure(prediction.last)
        in_frame = self.sure_x * frame.width, self.sure_y * frame.height
        centres = sure.centre, prediction.box.centre, in_frame
        return [_inside(frame, x, y, sure) for x, y in centres]


_NUMBERS = attrgetter(*SearchState.__slots__)


def in_view(options: FusedOptions, frame: Frame, box: Box) -> float:
    """The share of `box`, with `edge_margin` beside it, that is in the frame."""
    if options.edge_margin:
        box = grown(box, 1 + 2 * options.edge_margin, 1)
    return share_inside(box, frame.width, frame.height)


def _inside(frame: Frame, x: float, y: float, size: Box) -> Box:
    x, y = min(max(x, 0.0), frame.width), min(max(y, 0.0), frame.height)
    return Box.around(x, y, size.width, size.height)
