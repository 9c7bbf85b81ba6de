"""The default way of deciding identity: cosine distance, then AdaSRA among close contenders."""

from collections.abc import Mapping, Sequence

import numpy as np

from tracker_core.appearance.adasra import CommonSet
from tracker_core.appearance.options import GalleryOptions
from tracker_core.appearance.protocol import Appearance
from tracker_core.appearance.sample_set import SampleCoder, SampleSet
from tracker_core.arrays import Arrays, Doubles, Floats
from tracker_core.features.hogc import SIDE, Window
from tracker_core.frame import Frame
from tracker_core.geometry import grown
from tracker_core.stored import from_arrays, to_arrays
from tracker_core.values import Box

_HALVES = np.array([[0, 0, SIDE, SIDE // 2], [0, SIDE // 2, SIDE, SIDE // 2]])
_TO_UNIT_LENGTH = np.float32(len(_HALVES) ** -0.5)


def create_appearance(identity: str = "combined") -> Appearance:
    """Empty galleries for a session that decides identity in the named way."""
    return {"combined": CombinedGalleries}[identity](GalleryOptions())


class CombinedGalleries:
    """An `Appearance` in which each track's gallery is a sample set of its past views."""

    def __init__(self, options: GalleryOptions) -> None:
        self.options = options
        self._coder = SampleCoder(options.sample_set)
        self._galleries: dict[int, SampleSet] = {}

    @property
    def most_affinity(self) -> float:
        return self.options.most_gain

    def describe(self, frame: Frame, box: Box) -> Floats:
        """HOGC of the upper and the lower half of a box's core, as one unit vector.

        One histogram could not tell a red coat from red trousers.
        """
        options = self.options
        window = Window(
            frame, grown(box, options.core_width, options.core_height), 0, options.sample_set
        )
        return window.features(_HALVES).ravel() * _TO_UNIT_LENGTH

    def knows(self, key: int) -> bool:
        return key in self._galleries

    def learn(self, key: int, frame: Frame, box: Box, feature: Floats) -> None:
        """Han et al., algorithm 2, step 2.5. The first views fill the sample set in turn."""
        gallery = self._galleries.get(key)
        if gallery is None:
            self._galleries[key] = self._coder.start_repeated(feature)
            return
        slot = int(gallery.updates[0]) + 1
        if slot < len(gallery.samples):
            self._coder.replace(gallery, slot, feature, on_object=True)
        self._coder.learn(gallery, feature)

    def forget(self, key: int) -> None:
        self._galleries.pop(key, None)

    def distance(self, key: int, feature: Floats) -> float:
        return float(1 - self._galleries[key].expected @ feature)

    def rescore(self, keys: Sequence[int], features: Floats, affinity: Doubles) -> Doubles:
        rows = [row for row, key in enumerate(keys) if key in self._galleries]
        if not rows:
            return affinity
        options, galleries = self.options, [self._galleries[keys[row]] for row in rows]
        scores = affinity[rows] + self._cosine_evidence(galleries, features)
        close = scores > np.maximum(scores.max(axis=0) - options.contend_within, 0)
        for column in np.flatnonzero(close.sum(axis=0) > 1):
            contenders = np.flatnonzero(close[:, column])
            best_first = np.argsort(-scores[contenders, column], kind="stable")
            contenders = contenders[best_first[: options.contenders]]
            distances = self._adasra([galleries[row] for row in contenders], features[column])
            scores[contenders, column] -= options.adasra_weight * (distances - distances.min())
        rescored = affinity.copy()
        rescored[rows] = scores
        return rescored

    def save(self) -> dict[int, Arrays]:
        return {key: to_arrays(gallery) for key, gallery in self._galleries.items()}

    def restore(self, saved: Mapping[int, Arrays]) -> None:
        self._galleries = {key: from_arrays(SampleSet, arrays) for key, arrays in saved.items()}

    def _cosine_evidence(self, galleries: Sequence[SampleSet], features: Floats) -> Floats:
        """The (galleries, features) log-odds that the cosine distance gives to each pair."""
        options = self.options
        distances = 1 - np.array([gallery.expected for gallery in galleries]) @ features.T
        ratios = options.neutral_distance / np.maximum(distances, 1e-3)
        evidence: Floats = options.cosine_weight * np.log(ratios)
        return np.clip(evidence, -options.most_loss, options.most_gain)

    def _adasra(self, contenders: Sequence[SampleSet], feature: Floats) -> Doubles:
        """The AdaSRA distance from `feature` to each contender, over their common sample set.

        Contenders differ from box to box, so each one's reference code is carried into their
        common set by coding the feature that it reconstructs.
        """
        common = CommonSet([gallery.atoms for gallery in contenders], self._coder)
        references = np.array([common.encode(gallery.expected) for gallery in contenders])
        return common.distances(common.encode(feature), references, pooled=True)
