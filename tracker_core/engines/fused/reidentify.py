"""Whether a candidate that motion does not vouch for is the object, and not one of its kind.

Quality says that a box looks much as the object does, which any pedestrian may. The identity score
adds where the colours lie, and is about 1 for the object itself.
"""

from math import log, log2

import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Floats
from tracker_core.engines.fused.model import Signature
from tracker_core.engines.signature_options import SignatureOptions
from tracker_core.features.stripes import stripe_histograms
from tracker_core.frame import Frame
from tracker_core.geometry import grown
from tracker_core.values import Box

_FULL = np.iinfo(np.uint16).max


class Reidentifier:
    """Scores boxes against any object's `Signature`, and updates that."""

    def __init__(self, options: SignatureOptions) -> None:
        self.options = options

    def start(self, frame: Frame, box: Box) -> Signature:
        """The signature of the object in `box`."""
        history = np.array([1.0, self.options.typical_closeness])
        return Signature(_quantised(self._describe(frame, box)), history)

    def learn(self, frame: Frame, signature: Signature, box: Box) -> None:
        """Move the signature toward what `box` shows: quickly at first, as in a plain mean."""
        seen, (views, mean) = self._describe(frame, box), signature.history.tolist()
        rate = max(1 / (views + 1), self.options.signature_rate)
        if views:
            mean += rate * (self._closeness(signature, seen) - mean)
        known = signature.stripes.astype(np.float32) / np.float32(_FULL)
        signature.stripes = _quantised(known + np.float32(rate) * (seen - known))
        signature.history = np.array([views + 1, mean])

    def colour_evidence(self, frame: Frame, signature: Signature, box: Box) -> float:
        """What the colours of `box` add to its identity score: about 0 for the object itself."""
        options, (views, mean) = self.options, signature.history.tolist()
        if not views:
            return 0.0
        expected = mean + options.typical_share * (options.typical_closeness - mean)
        closeness = self._closeness(signature, self._describe(frame, box))
        return float(options.signature_weight * (closeness - expected))

    def needed(self, distance: float, unseen: float) -> float:
        """The score that a box needs, `distance` object sizes from where the object should be."""
        options = self.options
        needed = options.near_identity + options.identity_per_distance * log2(1 + distance)
        return min(needed + options.identity_per_time * log2(1 + unseen), options.far_identity)

    def _describe(self, frame: Frame, box: Box) -> Floats:
        options = self.options
        core = grown(box, options.signature_width, options.signature_height)
        return stripe_histograms(frame, core, options.signature_chroma_step)

    def _closeness(self, signature: Signature, seen: Floats) -> float:
        """Minus the log cosine distance between a feature and the signature."""
        known = signature.stripes.astype(np.float32)
        cosine = float(seen @ known) / float(known @ known) ** 0.5
        return -log(max(1 - cosine, self.options.least_signature_distance))


def _quantised(feature: Floats) -> NDArray[np.uint16]:
    return np.rint(feature * _FULL).astype(np.uint16)
