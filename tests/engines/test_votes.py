import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker_core.appearance.patches import NOISE, cut, normalise, variances
from tracker_core.engines.parts.votes import vote_map


@given(st.integers(0, 9999), st.integers(1, 9), st.integers(0, 20), st.sampled_from([0.0, 1.0]))
def test_the_vote_map_agrees_with_a_plain_loop(seed, voters, spare, weight):
    region = np.random.default_rng(seed).integers(0, 256, (14, 12 + spare), np.uint8)
    own = cut(region[1:13, :12].copy(), 3)
    templates, mean = normalise(own), variances(own)
    assert mean == pytest.approx(own.var(axis=1) + 4 * NOISE, rel=1e-5)

    expected = np.empty((3, spare + 1))
    for y, x in np.ndindex(expected.shape):
        patches = cut(region[y : y + 12, x : x + 12].copy(), 3)
        ratio = (patches.var(axis=1) + NOISE) / mean
        votes = np.maximum((normalise(patches) * templates).sum(axis=1), 0) ** 2
        votes /= 1 + weight / 4 * (ratio + 1 / ratio - 2)
        expected[y, x] = np.sort(votes)[-voters:].mean()

    found = vote_map(region, templates.reshape(9, 4, 4), 3, voters, mean, weight)
    assert found == pytest.approx(expected, abs=1e-3)
    assert np.unravel_index(found.argmax(), found.shape) == (1, 0)
