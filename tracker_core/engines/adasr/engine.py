"""The `adasr` engine: Han et al., algorithm 1."""

import numpy as np

from tracker_core.arrays import Arrays
from tracker_core.engines.adasr.model import SampleModel
from tracker_core.engines.adasr.options import AdasrOptions
from tracker_core.engines.protocol import Prediction, Sighting
from tracker_core.features.hogc import SIDE, Window, grid
from tracker_core.frame import Frame
from tracker_core.values import Box

_CANDIDATES = grid(SIDE // 2, 1)


class AdasrEngine:
    def __init__(self, options: AdasrOptions) -> None:
        self.options = options
        self._samples = SampleModel(options)

    def start(self, frame: Frame, box: Box) -> Arrays:
        return self._samples.start(frame, box)

    def locate(self, frame: Frame, model: Arrays, prediction: Prediction) -> Sighting:
        window = Window(frame, prediction.box, SIDE // 2, self.options)
        features = window.features(_CANDIDATES)
        likeness = features @ self._samples.expected(model)
        shortlist = np.argsort(-likeness)[: self.options.shortlist]
        best = min(shortlist, key=lambda at: self._samples.judge(model, features[at]).distance)
        return self._sighting(window.box(*_CANDIDATES[best].tolist()), float(likeness[best]))

    def score(self, frame: Frame, model: Arrays, box: Box) -> Sighting:
        likeness = self._samples.describe(frame, box) @ self._samples.expected(model)
        return self._sighting(box, float(likeness))

    def learn(self, frame: Frame, model: Arrays, sighting: Sighting) -> None:
        feature = self._samples.describe(frame, sighting.box)
        self._samples.learn(model, self._samples.judge(model, feature))

    def _sighting(self, box: Box, likeness: float) -> Sighting:
        found = likeness >= self.options.lost_below
        return Sighting(box, found, min(max(likeness, 0.0), 1.0) ** 4, float(found))
