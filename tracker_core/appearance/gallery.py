"""Appearance galleries of HOGC samples, and the default way of deciding identity by them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tracker_core.appearance.adasra import CommonSet, ReferenceCode
from tracker_core.appearance.options import CombinedOptions, GalleryOptions
from tracker_core.appearance.sample_set import SampleCoder, SampleSet
from tracker_core.arrays import Arrays, Doubles, Floats, Integers
from tracker_core.features.hogc import SIDE, Window
from tracker_core.frame import Frame
from tracker_core.geometry import grown
from tracker_core.stored import from_arrays, nested, to_arrays
from tracker_core.values import Box

_HALF_LENGTH = np.float32(2**-0.5)


def halves(cells: Integers) -> Integers:
    """The upper and then the lower half of each of (count, 4) boxes, as (2 * count, 4)."""
    both = cells.repeat(2, axis=0)
    both[:, 3] //= 2
    both[1::2, 1] += both[1::2, 3]
    return both


_OWN_HALVES = halves(np.array([[0, 0, SIDE, SIDE]]))


@dataclass(slots=True, eq=False)
class Gallery:
    """One track's appearance. Every way of deciding identity can take over another's."""

    sample_set: SampleSet = nested(SampleSet)
    reference: ReferenceCode | None = nested(ReferenceCode, optional=True)
    """Kept only while identity is decided by Han et al., algorithm 2."""


class Galleries[Options: GalleryOptions](ABC):
    """What every `Appearance` over HOGC has in common. Subclasses decide identity."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self._coder = SampleCoder(options.sample_set)
        self._galleries: dict[int, Gallery] = {}

    @property
    def most_affinity(self) -> float:
        return self.options.most_gain

    def describe(self, frame: Frame, box: Box) -> Floats:
        """HOGC of the upper and the lower half of a box's core, as one unit vector.

        One histogram could not tell a red coat from red trousers.
        """
        return self._features(frame, box, 0, _OWN_HALVES).ravel()

    def knows(self, key: int) -> bool:
        return key in self._galleries

    def forget(self, key: int) -> None:
        self._galleries.pop(key, None)

    def distance(self, key: int, feature: Floats) -> float:
        return float(1 - self._galleries[key].sample_set.expected @ feature)

    def rescore(self, keys: Sequence[int], features: Floats, affinity: Doubles) -> Doubles:
        rows = [row for row, key in enumerate(keys) if key in self._galleries]
        if not rows:
            return affinity
        rescored = affinity.copy()
        rescored[rows] = self._decide([keys[row] for row in rows], features, affinity[rows])
        return rescored

    def save(self) -> dict[int, Arrays]:
        return {key: to_arrays(gallery) for key, gallery in self._galleries.items()}

    def restore(self, saved: Mapping[int, Arrays]) -> None:
        self._galleries = {
            key: self._take_over(from_arrays(Gallery, arrays)) for key, arrays in saved.items()
        }

    def _take_over(self, gallery: Gallery) -> Gallery:
        """A restored gallery, less what this way of deciding identity does not keep up."""
        return Gallery(gallery.sample_set, None)

    @abstractmethod
    def _decide(self, keys: Sequence[int], features: Floats, affinity: Doubles) -> Doubles:
        """`rescore` for tracks that all have a gallery."""

    def _features(self, frame: Frame, box: Box, margin: int, cells: Integers) -> Floats:
        """The HOGC features of `halves` of boxes, given in cells around the core of `box`."""
        core = grown(box, self.options.core_width, self.options.core_height)
        return Window(frame, core, margin, self.options.sample_set).features(cells) * _HALF_LENGTH

    def _cosine_evidence(self, keys: Sequence[int], features: Floats) -> Floats:
        """The (tracks, features) log-odds that the cosine distance gives to each pair."""
        options = self.options
        expected = np.array([self._galleries[key].sample_set.expected for key in keys])
        ratios = options.neutral_distance / np.maximum(1 - expected @ features.T, 1e-3)
        evidence: Floats = options.cosine_weight * np.log(ratios)
        return np.clip(evidence, -options.most_loss, options.most_gain)


class CombinedGalleries(Galleries[CombinedOptions]):
    """Identity by cosine distance, with AdaSRA among the few tracks that contend for a box."""

    def learn(self, key: int, frame: Frame, box: Box, feature: Floats) -> None:
        """A track's first views fill its sample set in turn. Later ones replace random samples."""
        if key not in self._galleries:
            self._galleries[key] = Gallery(self._coder.start_repeated(feature), None)
            return
        sample_set = self._galleries[key].sample_set
        slot = int(sample_set.updates[0]) + 1
        if slot < len(sample_set.samples):
            self._coder.replace(sample_set, slot, feature, on_object=True)
        self._coder.learn(sample_set, feature)

    def _decide(self, keys: Sequence[int], features: Floats, affinity: Doubles) -> Doubles:
        options, scores = self.options, affinity + self._cosine_evidence(keys, features)
        close = scores > np.maximum(scores.max(axis=0) - options.contend_within, 0)
        for column in np.flatnonzero(close.sum(axis=0) > 1):
            rows = np.flatnonzero(close[:, column])
            rows = rows[np.argsort(-scores[rows, column], kind="stable")[: options.contenders]]
            contenders = [self._galleries[keys[row]].sample_set for row in rows.tolist()]
            distances = self._adasra(contenders, features[column])
            scores[rows, column] -= options.adasra_weight * (distances - distances.min())
        return scores

    def _adasra(self, contenders: Sequence[SampleSet], feature: Floats) -> Doubles:
        """The AdaSRA distance from `feature` to each contender, over their common sample set.

        Contenders differ from box to box, so each one's reference code is carried into their
        common set by coding the feature that it reconstructs.
        """
        common = CommonSet(dict(enumerate(contenders)), self._coder)
        references = np.array([common.encode(contender.expected) for contender in contenders])
        return common.distances(common.encode(feature), references, pooled=True)
