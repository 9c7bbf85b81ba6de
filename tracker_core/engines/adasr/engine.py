"""The `adasr` engine: Han et al., algorithm 1, with a search over scale."""

from dataclasses import dataclass, fields, replace

import numpy as np

from tracker_core.appearance.sample_set import SampleCoder, unit
from tracker_core.arrays import Floats
from tracker_core.engines import search
from tracker_core.engines.adasr.model import AdasrModel
from tracker_core.engines.adasr.options import AdasrOptions
from tracker_core.engines.identity_check import IdentityCheck
from tracker_core.engines.protocol import Prediction, Sighting
from tracker_core.features.hogc import LENGTH, SIDE, Window, grid
from tracker_core.features.lighting import Lighting, RelitFrame
from tracker_core.frame import Frame
from tracker_core.geometry import grown
from tracker_core.values import Box


@dataclass(frozen=True, slots=True, kw_only=True)
class AdasrSighting(Sighting):
    """A sighting, with what its search has to note in the model."""

    frame: RelitFrame
    """The frame under the lighting correction that gave the best match."""
    background: Floats
    """The model's mean background feature, updated by this search."""
    swept: bool
    relit: bool = False
    """Whether the light on the object has changed so much that its model must start afresh."""


class AdasrEngine:
    """Follows an object by the HOGC feature of its box's core, and that feature's sparse code."""

    def __init__(self, options: AdasrOptions) -> None:
        self.options = options
        self._coder = SampleCoder(options)
        self._identity = IdentityCheck(options)

    def start(self, frame: Frame, box: Box) -> AdasrModel:
        core = self._core(box)
        return AdasrModel(
            sample_set=self._coder.start(frame, core),
            lighting=Lighting.start(frame),
            mean_cosine=np.array([self.options.initial_cosine]),
            background=_rim_feature(self._candidates(frame, core)[1]),
            sweeps=np.zeros(1, np.int64),
            identity=self._identity.start(frame, box),
        )

    def locate(self, frame: Frame, model: AdasrModel, prediction: Prediction) -> Sighting:
        """Search under each guess at the lighting, and keep the most confident result."""
        sightings, background = [], model.background
        for lit in model.lighting.guesses(frame):
            sightings.append(self._find(lit, model, prediction, background))
            background = sightings[-1].background
        best = max(sightings, key=lambda sighting: sighting.confidence)
        if not best.found and self._identity.is_relit(best.frame, model.identity, prediction):
            sure = self.options.relit_confidence
            best = replace(
                best, box=prediction.last, found=True, match=sure, confidence=sure, relit=True
            )
        return best if best is sightings[-1] else replace(best, background=background)

    def record_search(self, frame: Frame, model: AdasrModel, sighting: Sighting) -> None:
        assert isinstance(sighting, AdasrSighting)
        model.background = sighting.background
        model.sweeps += sighting.swept
        if sighting.found:
            model.lighting.learn(sighting.frame)

    def learn(self, frame: Frame, model: AdasrModel, sighting: Sighting) -> None:
        assert isinstance(sighting, AdasrSighting)
        if sighting.relit:
            fresh = self.start(frame, sighting.box)
            for one in fields(model):
                setattr(model, one.name, getattr(fresh, one.name))
            return
        options, lit = self.options, model.lighting.known(frame)
        model.identity = self._identity.learn(lit, model.identity, sighting.box)
        feature = self._describe(lit, sighting.box)
        cosine = float(feature @ self._template(model))
        model.mean_cosine += options.usual_rate * (cosine - model.mean_cosine)
        self._coder.learn(model.sample_set, feature)
        if options.rebuild and model.sample_set.updates[0] == options.replace_every:
            model.sample_set = self._coder.start(lit, self._core(sighting.box))

    def _find(
        self, frame: RelitFrame, model: AdasrModel, prediction: Prediction, background: Floats
    ) -> AdasrSighting:
        """The best place, then the best size, then whether the object is really there."""
        options, template = self.options, self._template(model)
        around = search.search_box(prediction, int(model.sweeps[0]), options)
        window, features = self._candidates(frame, self._core(around))
        background = background + options.usual_rate * (_rim_feature(features) - background)
        core = window.box(*self._best_place(model, template, features, around))
        box = search.search_scale(
            frame,
            Box.around(*core.centre, around.width, around.height),
            lambda other: float(self._describe(frame, other) @ template),
            options,
        )
        found, confidence, visibility = False, 0.0, 0.0
        if search.is_inside(frame, box, options):
            coding = self._coder.evaluate(model.sample_set, self._describe(frame, box))
            mean = float(model.mean_cosine[0])
            separation = max(mean - float(background @ template), options.least_separation)
            error = (mean - float(coding.feature @ template)) / separation
            limit = options.regain_below if prediction.unseen > 0 else options.lost_above
            found, confidence = error < limit, search.confidence(error, limit)
            if found and not self._identity.allows(frame, model.identity, prediction, box):
                found, confidence = False, 0.0
            # What covers a part of the object is coded by background samples (section 3.2).
            visibility = min(coding.object_share, 1.0)
        return AdasrSighting(
            box,
            found,
            confidence,
            confidence,
            visibility,
            frame=frame,
            background=background,
            swept=search.is_sweep(prediction),
        )

    def _best_place(
        self, model: AdasrModel, template: Floats, features: Floats, around: Box
    ) -> tuple[float, float]:
        """Han et al., eq. 7, over the candidates whose features are most like `template`.

        The result is in HOGC cells from the centre of the search.
        """
        options, margin = self.options, len(features) // 2
        cosines = (features.reshape(-1, LENGTH) @ template).reshape(features.shape[:2])
        if options.exhaustive:
            places = (grid(margin, 2)[:, :2] + margin).tolist()
        else:
            places = search.shortlist(cosines, SIDE, around, options)

        def score(place: list[int]) -> float:
            (x, y), weight = place, options.code_weight
            distance = self._coder.evaluate(model.sample_set, features[y, x]).distance
            prior = search.motion_prior((x - margin) / SIDE, (y - margin) / SIDE, around, options)
            return (1 - weight) * (float(cosines[y, x]) + prior) - weight * distance

        return search.refine(cosines, *max(places, key=score))

    def _template(self, model: AdasrModel) -> Floats:
        """The feature to search for: what the prior code reconstructs, with some of the first."""
        anchor, sample_set = self.options.anchor, model.sample_set
        return unit((1 - anchor) * sample_set.expected + anchor * sample_set.atoms[0])

    def _candidates(self, frame: Frame, core: Box) -> tuple[Window, Floats]:
        """The search area around `core`, and its candidates' (rows, columns, LENGTH) features."""
        margin = round(self.options.reach * SIDE)
        window, size = Window(frame, core, margin, self.options), 2 * margin + 1
        return window, window.features(grid(margin, 1)).reshape(size, size, LENGTH)

    def _describe(self, frame: Frame, box: Box) -> Floats:
        return self._coder.describe(frame, self._core(box))

    def _core(self, box: Box) -> Box:
        return grown(box, self.options.core, self.options.core)


def _rim_feature(features: Floats) -> Floats:
    """The mean of the eight candidates at the corners and the sides of a search area."""
    step = len(features) // 2
    mean: Floats = (features[::step, ::step].sum(axis=(0, 1)) - features[step, step]) / 8
    return mean
