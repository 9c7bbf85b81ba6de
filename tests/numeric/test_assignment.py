import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from tracker_core.numeric.assignment import best_pairs


@pytest.mark.parametrize("ties", [False, True])
def test_the_sum_of_gains_is_as_large_as_scipys(ties):
    chance = np.random.default_rng(0)
    for _ in range(2000):
        gains = chance.normal(chance.uniform(-2, 3), 1.5, chance.integers(0, 14, 2))
        gains = gains.round() if ties else gains
        pairs = best_pairs(gains)
        taken = [gains[pair] for pair in pairs.items()]
        assert len(set(pairs.values())) == len(pairs)
        assert all(gain > 0 for gain in taken)
        worthwhile = gains.clip(min=0)
        best = worthwhile[linear_sum_assignment(worthwhile, maximize=True)].sum()
        assert sum(taken) == pytest.approx(best)


def test_gains_that_are_not_numbers_make_no_pair():
    assert best_pairs(np.array([[np.nan, 1], [np.nan, -np.inf], [2, 2.5]])) == {0: 1, 2: 0}
