import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker_core import Box, metrics

places, sides = st.floats(-50, 50), st.floats(1, 80)
boxes = st.tuples(places, places, sides, sides)


def test_scores_worked_out_by_hand():
    truth = np.array([[0, 0, 40, 10]] * 3 + [[np.nan] * 4])
    found = np.array([[0, 0, 40, 10], [20, 0, 40, 10], [24, 32, 40, 10], [0, 0, 1, 1]], float)
    scores = metrics.score(found, truth)
    # Overlaps of 1, 1/3 and 0 are above 20, 7 and none of the 21 thresholds.
    assert scores.auc == pytest.approx(27 / 63)
    assert scores.precision == pytest.approx(2 / 3)
    assert scores.centre_error == pytest.approx(20)
    assert scores.der == pytest.approx(1)


def test_each_clip_counts_once():
    box = np.array([[0.0, 0, 10, 10]])
    short, long = metrics.score(box, box), metrics.score(box.repeat(9, 0) + 100, box.repeat(9, 0))
    assert metrics.average([short, long]).precision == 0.5


@given(boxes, boxes)
def test_overlap_agrees_with_that_of_boxes(first, second):
    [overlap] = metrics.overlaps(np.array([first]), np.array([second]))
    assert overlap == pytest.approx(Box(*first).overlap(Box(*second)))
