"""What keeps the papers' two engines from taking a stranger for their object.

Neither paper's model tells one pedestrian from another, so a box that motion does not vouch for
must also fit the object's colour signature.
"""

from dataclasses import dataclass
from math import dist, sqrt
from typing import cast

import cv2
import numpy as np

from tracker_core.arrays import Pixels
from tracker_core.engines.fused.model import Signature
from tracker_core.engines.fused.reidentify import Reidentifier
from tracker_core.engines.protocol import Prediction
from tracker_core.engines.search_options import SearchOptions
from tracker_core.frame import Frame
from tracker_core.geometry import grown, share_inside
from tracker_core.stored import nested, stored_as
from tracker_core.values import Box

_VIEW_SIDE = 24


@dataclass(slots=True, eq=False)
class IdentityModel:
    signature: Signature = nested(Signature)
    view: Pixels = stored_as("last_view")
    """The core of the last sighting, in grey."""


class IdentityCheck:
    """Checks boxes against any object's `IdentityModel`, and updates that.

    A track that release 0.1.0 stored has None for its model until it is next seen.
    """

    def __init__(self, options: SearchOptions) -> None:
        self.options, self._reidentifier = options, Reidentifier(options)

    def start(self, frame: Frame, box: Box) -> IdentityModel:
        """The model of the object in `box`."""
        return IdentityModel(self._reidentifier.start(frame, box), self._view(frame, box))

    def learn(self, frame: Frame, model: IdentityModel | None, box: Box) -> IdentityModel:
        """The model after a sighting at `box`."""
        if model is None:
            return self.start(frame, box)
        model.view = self._view(frame, box)
        # At the edge, a box may be sliding off its object onto whatever stays.
        if not self._is_at_edge(frame, box) or model.signature.history[0] < self.options.edge_views:
            self._reidentifier.learn(frame, model.signature, box)
        return model

    def allows(
        self, frame: Frame, model: IdentityModel | None, prediction: Prediction, box: Box
    ) -> bool:
        """Whether the colours of `box` are enough, given where and when it has turned up."""
        if model is None:
            return True
        options, last = self.options, prediction.last
        if self._is_at_edge(frame, last):
            needed = options.return_identity if prediction.unseen else options.leaving_identity
        elif prediction.unseen:
            away = min(dist(box.centre, one.centre) for one in (last, prediction.box))
            size = sqrt(last.width * last.height)
            needed = self._reidentifier.needed(away / size, prediction.unseen)
        else:
            needed = options.following_identity
        return 1 + self._reidentifier.colour_evidence(frame, model.signature, box) >= needed

    def is_relit(self, frame: Frame, model: IdentityModel | None, prediction: Prediction) -> bool:
        """Whether the object stands where it was last seen, with its edges, in another light."""
        if model is None:
            return False
        options, views = self.options, (model.view, self._view(frame, prediction.last))
        before, now = (np.log(view.astype(np.float32) + options.relit_black) for view in views)
        if abs(float(now.mean() - before.mean())) < options.relit_step:
            return False
        edges, new_edges = (np.ravel(np.gradient(one)) for one in (before, now))
        lengths = np.linalg.norm(edges) * np.linalg.norm(new_edges)
        return bool(edges @ new_edges > options.relit_edges * lengths)

    def _is_at_edge(self, frame: Frame, box: Box) -> bool:
        margin = 1 + 2 * self.options.edge_margin
        return share_inside(grown(box, margin, margin), frame.width, frame.height) < 0.999

    def _view(self, frame: Frame, box: Box) -> Pixels:
        core = grown(box, self.options.view_share, self.options.view_share)
        patch = frame.patch(core, _VIEW_SIDE, _VIEW_SIDE)
        return cast(Pixels, cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY))
