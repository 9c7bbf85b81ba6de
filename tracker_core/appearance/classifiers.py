"""Identity as Han et al. decide it: by classifying each box's code over all tracks' samples.

A code's cost grows with the number of tracks, so a frame's cost grows with its square.
"""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from tracker_core.appearance.adasra import CommonSet, ReferenceCode
from tracker_core.appearance.gallery import Galleries, Gallery, halves
from tracker_core.appearance.options import ClassifierOptions
from tracker_core.appearance.sample_set import filter_code, sample_layout
from tracker_core.arrays import Arrays, Doubles, Floats
from tracker_core.features.hogc import SIDE
from tracker_core.frame import Frame
from tracker_core.numeric import kalman
from tracker_core.values import Box


class Classifier(Galleries[ClassifierOptions]):
    """Gives each box to one of the tracks that motion allows it, and penalises the others.

    The paper knows no newcomers, so here the cosine distance says how far to trust the winner.
    """

    def __init__(self, options: ClassifierOptions) -> None:
        super().__init__(options)
        self._cached_common: CommonSet | None = None

    def learn(self, key: int, frame: Frame, box: Box, feature: Floats) -> None:
        """A track's first view draws its sample set, of which later views replace a few."""
        if key not in self._galleries:
            with self._changing_samples(key):
                self._galleries[key] = self._draw(frame, box)
        elif self._coder.replaces_next(sample_set := self._galleries[key].sample_set):
            with self._changing_samples(key):
                self._coder.learn(sample_set, feature)
        else:
            self._coder.learn(sample_set, feature)

    def forget(self, key: int) -> None:
        if key in self._galleries:
            with self._changing_samples(key):
                super().forget(key)

    def restore(self, saved: Mapping[int, Arrays]) -> None:
        super().restore(saved)
        self._cached_common = None

    @abstractmethod
    def _costs(self, keys: Sequence[int], feature: Floats) -> Doubles:
        """How badly `feature` suits each of these tracks."""

    def _decide(self, keys: Sequence[int], features: Floats, affinity: Doubles) -> Doubles:
        evidence, scores = self._cosine_evidence(keys, features), affinity.copy()
        for column, feature in enumerate(features):
            rows = np.flatnonzero(affinity[:, column] + self.most_affinity > 0).tolist()
            if not rows:
                continue
            costs = self._costs([keys[row] for row in rows], feature) if len(rows) > 1 else [0]
            winner = rows[int(np.argmin(costs))]
            trust = evidence[winner, column]
            scores[rows, column] += min(trust, 0) - self.options.loser_penalty
            scores[winner, column] = affinity[winner, column] + trust
        return scores

    def _draw(self, frame: Frame, box: Box) -> Gallery:
        """The samples in and around a track's first box (Han et al., section 3.1)."""
        options = self.options.sample_set
        cells, on_object = sample_layout(options.samples, options.object_share)
        features = self._features(frame, box, SIDE, halves(cells)).reshape(len(cells), -1)
        return Gallery(self._coder.start_from(features, on_object), None)

    @property
    def _common(self) -> CommonSet:
        if self._cached_common is None:
            sample_sets = {key: gallery.sample_set for key, gallery in self._galleries.items()}
            self._cached_common = CommonSet(sample_sets, self._coder)
        return self._cached_common

    @contextmanager
    def _changing_samples(self, key: int) -> Iterator[None]:
        """Encloses every change to a track's samples, and so to the common set."""
        yield
        self._cached_common = None


class SrcGalleries(Classifier):
    """SRC: the track whose own samples reconstruct a box best (Han et al., eq. 10)."""

    def _costs(self, keys: Sequence[int], feature: Floats) -> Doubles:
        common = self._common
        return common.residuals(common.encode(feature), feature)[np.searchsorted(common.keys, keys)]


class AdasraGalleries(Classifier):
    """AdaSRA: the track whose reference code is nearest to a box's (Han et al., algorithm 2)."""

    def learn(self, key: int, frame: Frame, box: Box, feature: Floats) -> None:
        """Correct the track's reference code (step 2.5), then update its samples (step 4)."""
        if key in self._galleries:
            common, reference = self._common, self._reference(key)
            state, covariance = common.expand(reference), reference.covariance
            filter_code(state, covariance, common.encode(feature), self.options.sample_set)
            self._galleries[key].reference = common.compress(state, covariance)
        super().learn(key, frame, box, feature)

    def restore(self, saved: Mapping[int, Arrays]) -> None:
        super().restore(saved)
        self._start_references()

    def _take_over(self, gallery: Gallery) -> Gallery:
        return gallery

    def _costs(self, keys: Sequence[int], feature: Floats) -> Doubles:
        common = self._common
        priors = np.array([self._prior(key) for key in keys])
        return common.distances(common.encode(feature), priors, self.options.pooled)

    def _reference(self, key: int) -> ReferenceCode:
        reference = self._galleries[key].reference
        assert reference is not None
        return reference

    def _prior(self, key: int) -> Doubles:
        """The reference code that the filter predicts for the next frame (step 2.1)."""
        prior: Doubles = self._common.expand(self._reference(key)).sum(axis=0)
        return prior

    @contextmanager
    def _changing_samples(self, key: int) -> Iterator[None]:
        """The reference codes that used the track's samples are calculated again (step 4.2)."""
        features = {
            other: self._common.decode(self._prior(other))
            for other in self._galleries
            if other == key or key in self._reference(other).owners
        }
        with super()._changing_samples(key):
            yield
        for other in features.keys() & self._galleries.keys():
            self._calculate_reference(other, features[other])
        self._start_references()

    def _start_references(self) -> None:
        """Give a reference code to each track that has none (step 1.3)."""
        for key, gallery in self._galleries.items():
            if gallery.reference is None:
                self._calculate_reference(key, gallery.sample_set.expected)

    def _calculate_reference(self, key: int, feature: Floats) -> None:
        state, covariance = kalman.start(self._common.encode(feature), 1.0, 0.0)
        self._galleries[key].reference = self._common.compress(state, covariance)
