"""The `parts` engine: Dai et al.'s tracker, with a search over scale."""

import numpy as np

from tracker_core.arrays import Arrays
from tracker_core.engines.parts.model import PartModel, Verdict
from tracker_core.engines.parts.options import PartsOptions
from tracker_core.engines.parts.patches import grey_region
from tracker_core.engines.parts.votes import vote_map
from tracker_core.engines.protocol import Prediction, Sighting
from tracker_core.frame import Frame
from tracker_core.values import Box


class PartsEngine:
    def __init__(self, options: PartsOptions) -> None:
        self.options = options
        self._parts = PartModel(options)

    def start(self, frame: Frame, box: Box) -> Arrays:
        return self._parts.start(frame, box)

    def locate(self, frame: Frame, model: Arrays, prediction: Prediction) -> Sighting:
        parts, box, size = self._parts, prediction.box, self.options.patch_size
        region, margin = parts.region(box), 15
        expected = model["template_weights"][:, None] @ parts.templates(model)
        expected /= np.linalg.norm(expected, axis=2, keepdims=True) + 1e-6
        pixels = grey_region(frame, region, parts.side, margin, margin)
        templates = expected.reshape(-1, 1, size, size)
        votes = vote_map(pixels, templates, self.options.grid, parts.voters)
        y, x = divmod(int(votes.argmax()), votes.shape[1])
        across, down = region.width / parts.side, region.height / parts.side
        box = Box(box.x + (x - margin) * across, box.y + (y - margin) * down, box.width, box.height)
        return self.score(frame, model, box)

    def score(self, frame: Frame, model: Arrays, box: Box) -> Sighting:
        return self._sighting(model, box, self._parts.judge(frame, model, box))

    def learn(self, frame: Frame, model: Arrays, sighting: Sighting) -> None:
        self._parts.learn(model, self._parts.judge(frame, model, sighting.box))

    def _sighting(self, model: Arrays, box: Box, verdict: Verdict) -> Sighting:
        share = verdict.score / max(self._parts.usual_score(model), 1e-6)
        return Sighting(box, share > 0.4, min(share, 1.0), verdict.visibility)
