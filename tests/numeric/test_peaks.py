import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import maximum_filter

from tracker_core.numeric.peaks import highest_peaks, vertex


@given(st.floats(-3, 3), st.floats(0.1, 5))
def test_the_vertex_of_a_parabola_is_found_within_its_limit(place, bend):
    responses = [-bend * (x - place) ** 2 for x in (-1, 0, 1)]
    assert vertex(*responses, 1.0) == pytest.approx(np.clip(place, -1, 1), abs=1e-6)


@given(st.integers(0, 9999), st.integers(1, 6), st.floats(0, 1))
def test_the_highest_peaks_agree_with_a_maximum_filter(seed, count, bonus):
    responses = np.random.default_rng(seed).random((7, 9), np.float32)
    y, x = np.nonzero(responses == maximum_filter(responses, 3))
    heights = responses[y, x] + bonus / (1 + 0.1 * (x - 4) ** 2 + 0.3 * (y - 3) ** 2)
    expected = np.stack([x, y], axis=1)[np.argsort(-heights)[:count]]
    assert highest_peaks(responses, count, 0.1, 0.3, bonus).tolist() == expected.tolist()
