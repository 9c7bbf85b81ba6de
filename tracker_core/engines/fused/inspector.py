"""All that is known of an object's look, and the steps from a window to a judged box."""

from tracker_core.arrays import Arrays
from tracker_core.engines.fused.filters import Filters, Lead, Window
from tracker_core.engines.fused.findings import Finding
from tracker_core.engines.fused.jury import Cue, Jury
from tracker_core.engines.fused.options import FusedOptions
from tracker_core.engines.fused.shape import Fit, Shape
from tracker_core.engines.fused.views import Viewer
from tracker_core.frame import Frame
from tracker_core.values import Box


class Inspector:
    """A subclass may add leads, and a cue for each of `more_cues`."""

    def __init__(self, options: FusedOptions, *more_cues: Cue) -> None:
        self.options = options
        self.viewer = Viewer(options)
        self.filters = Filters(options, self.viewer)
        self.shape = Shape(options, self.viewer)
        self.jury = Jury(options, more_cues)

    def start(self, frame: Frame, model: Arrays, box: Box) -> None:
        self.viewer.start(frame, model, box)
        window = self.filters.start(frame, model, box)
        self.shape.start(frame, model, box)
        _, cues = self.measure(frame, model, Lead(window, *window.place_of(box), 1.0), 0.0)
        self.jury.start(frame, model, box, cues)

    def leads(self, frame: Frame, model: Arrays, window: Window, spread: float) -> list[Lead]:
        """The best place in the window in which the object is followed, and its best rival."""
        return self.filters.leads(window, self.filters.merits(window), spread)

    def is_plain(self, model: Arrays, window: Window) -> bool:
        """Whether the window shows the object about as clearly as usual, and away from its rim."""
        best = float(window.scores[2:-2, 2:-2].max())
        return best >= self.options.plain_above * self.jury.usual_response(model)

    def examine(self, frame: Frame, model: Arrays, lead: Lead, needed: float = 0.0) -> Finding:
        """Refine and judge a lead. One that cannot reach `needed` may be judged in haste."""
        fit, cues = self.measure(frame, model, lead, needed)
        return Finding(lead, fit, self.jury.judge(frame, model, fit.box, cues))

    def to_beat(self, followed: Finding) -> float:
        """The quality that another place needs to take the track from one where it was found."""
        return followed.quality + self.options.jump_margin

    def measure(
        self, frame: Frame, model: Arrays, lead: Lead, needed: float
    ) -> tuple[Fit, list[float]]:
        """The refined box, and the cues that the jury does not measure itself."""
        fit = self.shape.fit(frame, model, lead.box)
        responses = self.filters.responses(model, lead)
        return fit, [*responses, fit.lasting_likeness, fit.contrast, fit.kinship]
