"""Han et al.'s sample set and the filter on its code, at the settings that ship."""

import numpy as np
import pytest

from tests.appearance.people import BOX, view
from tracker_core.appearance.options import ClassifierOptions, CombinedOptions
from tracker_core.appearance.sample_set import SampleCoder
from tracker_core.engines.adasr.options import AdasrOptions
from tracker_core.engines.fused.options import VerifyOptions

SHIPPED = {
    "adasr": AdasrOptions(),
    "combined": CombinedOptions().sample_set,
    "classifiers": ClassifierOptions().sample_set,
    "fused": VerifyOptions.SAMPLE_SET,
}
shipped = pytest.mark.parametrize("options", SHIPPED.values(), ids=SHIPPED)


@shipped
def test_the_prior_code_is_that_of_a_plain_kalman_filter(options):
    coder = SampleCoder(options)
    sample_set, variance = coder.start(view(1), BOX), options.code_noise
    for number in range(30):
        feature, before = coder.describe(view(2, number), BOX), sample_set.prior
        measured, replaces = (
            coder.encode(sample_set.atoms, feature),
            coder.replaces_next(sample_set),
        )
        coder.learn(sample_set, feature)
        gain = (variance + options.code_noise) / (variance + options.code_noise + 1)
        variance = gain
        if not replaces:
            assert sample_set.prior == pytest.approx(before + gain * (measured - before))


@shipped
def test_the_expected_feature_ignores_one_odd_view_but_follows_a_lasting_change(options):
    coder = SampleCoder(options)
    sample_set = coder.start(view(1), BOX)
    old, new = (coder.describe(view(person), BOX) for person in (1, 2))
    coder.learn(sample_set, new)
    assert 1 - sample_set.expected @ old < 0.1 * (1 - new @ old)
    for _ in range(200):
        coder.learn(sample_set, new)
    assert 1 - sample_set.expected @ new < 0.1 * (1 - new @ old)


def test_the_distance_of_eq_7_is_the_l1_norm_from_the_prior_code():
    coder = SampleCoder(AdasrOptions())
    sample_set = coder.start(view(1), BOX)
    own, other = (coder.evaluate(sample_set, coder.describe(view(n, 1), BOX)) for n in (1, 2))
    assert other.distance == pytest.approx(np.linalg.norm(other.code - sample_set.prior, 1))
    assert own.distance < other.distance / 2
