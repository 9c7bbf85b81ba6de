import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Lasso

from tracker_core.numeric.homotopy import homotopy


def unit(rows):
    return (rows / np.linalg.norm(rows, axis=-1, keepdims=True)).astype(np.float32)


def problem(seed, count, duplicates, alike):
    """`alike` makes all atoms positive and nearly parallel, as real samples are."""
    random = np.random.default_rng(seed)
    atoms = unit(random.random((count, 120)) if alike else random.normal(size=(count, 120)))
    if duplicates:
        atoms = random.permutation(np.concatenate([atoms, atoms[: count // 2]]))
    signal = unit(random.random(5) @ atoms[:5] + 0.01 * random.normal(size=120))
    return atoms, signal


problems = st.builds(
    problem, st.integers(0, 9999), st.integers(5, 200), st.booleans(), st.booleans()
)


@given(problems, st.sampled_from([0.03, 0.1, 0.3]), st.sampled_from([3, 12, 40]), st.booleans())
def test_agrees_with_scikit_learn(case, tolerance, most, signed):
    atoms, signal = case
    code, error = homotopy(atoms, signal, tolerance, most, signed)
    residual = signal - code @ atoms
    assert error == pytest.approx(np.linalg.norm(residual), abs=1e-4)
    assert error >= tolerance - 1e-6
    assert np.count_nonzero(code) <= most

    # The least L1 norm for an error is the lasso's solution at the penalty that leaves that error.
    penalty = max(np.abs(atoms @ residual)[code != 0].max(), 1e-7)
    lasso = Lasso(penalty / 120, fit_intercept=False, positive=not signed, tol=1e-7, max_iter=10**5)
    expected = lasso.fit(atoms.T.astype(float), signal.astype(float)).coef_
    assert code @ atoms == pytest.approx(expected @ atoms, abs=5e-4)
    assert np.abs(code).sum() == pytest.approx(np.abs(expected).sum(), abs=5e-3)


@pytest.mark.parametrize("seed", range(5))
def test_stops_exactly_at_the_tolerance(seed):
    atoms, signal = problem(seed, 200, duplicates=True, alike=True)
    assert homotopy(atoms, signal, 0.1, 40, True)[1] == pytest.approx(0.1, abs=1e-6)


def test_a_sample_is_coded_by_itself_alone():
    atoms, _ = problem(0, 50, duplicates=False, alike=True)
    code, _ = homotopy(atoms, atoms[7], 0.1, 12, True)
    assert code == pytest.approx(0.9 * np.eye(50)[7], abs=1e-5)


def test_an_empty_signal_has_an_empty_code():
    atoms, signal = problem(0, 50, duplicates=True, alike=False)
    code, error = homotopy(atoms, 0 * signal, 0.1, 12, True)
    assert not code.any()
    assert error == 0
