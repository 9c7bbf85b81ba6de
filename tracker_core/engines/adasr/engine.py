"""The `adasr` engine: Han et al., algorithm 1, with a search over scale."""

import numpy as np

from tracker_core.arrays import Arrays, Floats
from tracker_core.engines import search
from tracker_core.engines.adasr.model import SampleModel
from tracker_core.engines.adasr.options import AdasrOptions
from tracker_core.engines.adasr.samples import atoms
from tracker_core.engines.protocol import Prediction, Sighting
from tracker_core.features import lighting
from tracker_core.features.hogc import LENGTH, SIDE, Window, grid
from tracker_core.frame import Frame
from tracker_core.values import Box

_FIRST_LIKENESS = 0.99
_LEAST_CONTRAST = 0.005


class AdasrEngine:
    """Samples and codes describe the core of a box."""

    def __init__(self, options: AdasrOptions) -> None:
        self.options = options
        self._samples = SampleModel(options)

    def start(self, frame: Frame, box: Box) -> Arrays:
        core = self._core(box)
        return {
            **self._samples.start(frame, core),
            **lighting.start(frame),
            "searches": np.zeros(1, np.int64),
            "usual": np.array([_FIRST_LIKENESS]),
            "background": _surroundings(self._candidates(frame, core)[1]),
        }

    def locate(self, frame: Frame, model: Arrays, prediction: Prediction) -> Sighting:
        options, around = self.options, search.search_box(model, prediction, self.options)
        limit = options.regain_below if prediction.unseen > 0 else options.lost_above
        guesses = lighting.guesses(frame, model)
        tries = [(self._find(guess, model, around, limit), guess) for guess in guesses]
        sighting, lit = max(tries, key=lambda one: one[0].confidence)
        if sighting.found:
            lighting.learn(lit, model)
        return sighting

    def record_search(self, frame: Frame, model: Arrays, sighting: Sighting) -> None:
        pass

    def learn(self, frame: Frame, model: Arrays, sighting: Sighting) -> None:
        options, samples, frame = self.options, self._samples, lighting.known(frame, model)
        feature = self._describe(frame, sighting.box)
        model["usual"] += options.usual_rate * (float(feature @ self._look(model)) - model["usual"])
        samples.learn(model, samples.judge(model, feature))
        if options.rebuild and model["code_age"][0] == options.replace_every:
            model.update(samples.start(frame, self._core(sighting.box)))

    def _core(self, box: Box) -> Box:
        return search.grown(box, self.options.core, self.options.core)

    def _describe(self, frame: Frame, box: Box) -> Floats:
        return self._samples.describe(frame, self._core(box))

    def _look(self, model: Arrays) -> Floats:
        """The feature to search for: what the prior code stands for, with some of the first."""
        anchor = self.options.anchor
        look: Floats = (1 - anchor) * self._samples.expected(model) + anchor * atoms(model)[0]
        look /= max(float(look @ look) ** 0.5, 1e-6)
        return look

    def _candidates(self, frame: Frame, core: Box) -> tuple[Window, Floats]:
        """The window around `core`, and the (rows, columns, LENGTH) features of its places."""
        margin = round(self.options.reach * SIDE)
        window, size = Window(frame, core, margin, self.options), 2 * margin + 1
        return window, window.features(grid(margin, 1)).reshape(size, size, LENGTH)

    def _find(self, frame: Frame, model: Arrays, around: Box, limit: float) -> Sighting:
        look = self._look(model)
        box = self._search(frame, model, look, around)
        box = search.search_scale(
            frame, box, lambda other: float(self._describe(frame, other) @ look), self.options
        )
        return self._sighting(frame, model, look, box, limit)

    def _search(self, frame: Frame, model: Arrays, look: Floats, box: Box) -> Box:
        """Han et al., eq. 7, over the candidates whose features are most like `look`."""
        options = self.options
        window, features = self._candidates(frame, self._core(box))
        margin = len(features) // 2
        likeness = (features.reshape(-1, LENGTH) @ look).reshape(features.shape[:2])
        model["background"] += options.usual_rate * (_surroundings(features) - model["background"])
        if options.exhaustive:
            places = (grid(margin, 2)[:, :2] + margin).tolist()
        else:
            places = search.peaks(likeness, SIDE, box, options)

        def merit(place: list[int]) -> float:
            x, y = place
            distance = self._samples.judge(model, features[y, x]).distance
            near = options.pull * search.nearness(
                (x - margin) / SIDE, (y - margin) / SIDE, box, options
            )
            weight = options.code_weight
            return (1 - weight) * (float(likeness[y, x]) + near) - weight * distance

        core = window.box(*search.refine(likeness, *max(places, key=merit)))
        return Box.around(*core.centre, box.width, box.height)

    def _sighting(
        self, frame: Frame, model: Arrays, look: Floats, box: Box, limit: float
    ) -> Sighting:
        coding = self._samples.judge(model, self._describe(frame, box))
        usual = float(model["usual"][0])
        contrast = usual - float(model["background"] @ look)
        oddness = (usual - float(coding.feature @ look)) / max(contrast, _LEAST_CONTRAST)
        # What covers a part of the object is coded by background samples (section 3.2).
        return search.sighting(frame, box, oddness, limit, min(coding.object_share, 1.0))


def _surroundings(features: Floats) -> Floats:
    """The mean of the eight candidates at the corners and the sides of a search."""
    step = len(features) // 2
    mean: Floats = (features[::step, ::step].sum(axis=(0, 1)) - features[step, step]) / 8
    return mean
