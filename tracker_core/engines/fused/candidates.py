"""The steps from a response map to a refined and verified candidate."""

from collections.abc import Callable
from dataclasses import dataclass
from math import hypot

from tracker_core.engines.fused.cell_grid import CellExtractor
from tracker_core.engines.fused.filter import CorrelationFilter, Peak, ResponseMap
from tracker_core.engines.fused.kernels.peaks import inner_maximum
from tracker_core.engines.fused.model import ColourModel, FilterBank, FusedModel, Templates
from tracker_core.engines.fused.options import FusedOptions
from tracker_core.engines.fused.refine import Refinement, Refiner
from tracker_core.engines.fused.reidentify import Reidentifier
from tracker_core.engines.fused.search_state import SearchState, in_view
from tracker_core.engines.fused.verify import Measurement, Verification, Verifier, mean_cues
from tracker_core.features.colours import bhattacharyya, colourful_share
from tracker_core.features.lighting import Lighting
from tracker_core.frame import Frame
from tracker_core.values import Box


@dataclass(slots=True)
class Candidate:
    """A peak whose box has been refined and verified."""

    peak: Peak
    refinement: Refinement
    verification: Verification

    @property
    def box(self) -> Box:
        return self.refinement.box

    @property
    def quality(self) -> float:
        return self.verification.quality


class Evaluator[Model: FusedModel]:
    """Makes candidates of peaks. A subclass may add peaks, move boxes and give an extra cue."""

    def __init__(self, options: FusedOptions) -> None:
        self.options = options
        self.cells = CellExtractor(options)
        self.filter = CorrelationFilter(options, self.cells)
        self.refiner = Refiner(options, self.cells)
        self.verifier = Verifier(options)
        self.reidentifier = Reidentifier(options)

    def start(
        self, frame: Frame, box: Box, amend: Callable[[Measurement], Measurement] | None = None
    ) -> FusedModel:
        """The model of the object in `box`. `amend` adds the extra cue to its first measurement."""
        colours = self.cells.start(frame, box)
        filters, peak = self.filter.start(frame, colours, box)
        templates = self.refiner.start(frame, colours, box)
        first = self._measure(frame, colours, filters, templates, peak)
        verifier = self.verifier.start(frame, box, amend(first) if amend else first)
        state = SearchState(inside=in_view(self.options, frame, box))
        state.note_sure(self.options, frame, box)
        lighting, signature = Lighting.start(frame), self.reidentifier.start(frame, box)
        return FusedModel(
            lighting,
            colours,
            filters,
            templates,
            verifier,
            signature,
            frame.thumbnail,
            state.pack(),
        )

    def peaks(self, frame: Frame, model: Model, seen: ResponseMap, sigma: float) -> list[Peak]:
        """The two best peaks of the map in which the object is followed."""
        return self.filter.peaks(seen, self.filter.scores(seen), sigma)

    def is_clear(self, model: Model, seen: ResponseMap, share: float) -> bool:
        """Whether the map has this `share` of the object's mean response, away from its rim."""
        best = inner_maximum(seen.responses, 2)
        return best >= share * (mean_cues(model.verifier).filter + 1e-9)

    def is_conclusive(self, model: Model, first: Peak, second: Peak) -> bool:
        """Whether the best peak is so strong and so alone that it may stand unverified."""
        options, responses = self.options, first.map.responses
        response, middle = responses.item(round(first.y), round(first.x)), len(responses) // 2
        return (
            response >= options.steady_response * mean_cues(model.verifier).filter
            and second.score < options.steady_second_peak * first.score
            and hypot(first.x - middle, first.y - middle) < options.steady_residual
        )

    def evaluate(self, frame: Frame, model: Model, peak: Peak, needed: float = 0.0) -> Candidate:
        """Refine and verify a peak. One that cannot reach the quality `needed` may be cut short."""
        measured = self.measure(frame, model, peak, needed)
        refinement = measured.refinement
        verification = self.verifier.verify(frame, model.verifier, refinement.box, measured)
        return Candidate(peak, refinement, verification)

    def measure(self, frame: Frame, model: Model, peak: Peak, needed: float) -> Measurement:
        """The peak's refined box and filter responses."""
        return self._measure(frame, model.colours, model.filters, model.templates, peak)

    def identity(self, frame: Frame, model: Model, candidate: Candidate) -> float:
        """The candidate's identity score, which is about 1 for the object itself."""
        options, mean = self.options, mean_cues(model.verifier).long_term
        response = min(candidate.verification.cues.long_term / (mean + 1e-9), options.cue_cap)
        shape = candidate.quality + options.identity_response_share * (response - candidate.quality)
        return shape + self.reidentifier.colour_evidence(frame, model.signature, candidate.box)

    def is_relit(self, frame: Frame, model: Model, candidate: Candidate, expected: Box) -> bool:
        """Whether a poor candidate is the object under a lamp or in night mode.

        Then it is where it should be and has kept its edges, and its background has changed too.
        """
        options, colours, box = self.options, model.colours, candidate.box
        if box.overlap(expected) < options.relit_overlap:
            return False
        edges = self.refiner.edge_similarity(frame, colours, model.templates, box)
        if edges < options.relit_edges:
            return False
        seen = self.cells.histograms(candidate.peak.map.grid, box)
        less, more = sorted(map(colourful_share, (seen, colours.histograms)))
        if less < options.night_colour and more > options.day_colour:
            return True
        if edges < options.relit_edge_share * mean_cues(model.verifier).template:
            return False
        background = bhattacharyya(seen[1:], colours.histograms[1:])
        return background < options.relit_background or edges >= options.relit_sure_edges

    def quality_to_beat(self, followed: Candidate) -> float:
        """The quality that a re-detection needs to take the track from the followed candidate."""
        return followed.quality + self.options.jump_margin

    def _measure(
        self,
        frame: Frame,
        colours: ColourModel,
        filters: FilterBank,
        templates: Templates,
        peak: Peak,
    ) -> Measurement:
        return Measurement(
            self.refiner.refine(frame, colours, templates, peak.box),
            self.filter.response(filters.recent, peak),
            self.filter.response(filters.long_term, peak),
        )
