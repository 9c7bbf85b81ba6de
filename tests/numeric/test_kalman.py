import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker_core.numeric import kalman


@given(st.integers(0, 9999), st.floats(0, 2), st.floats(0, 2), st.floats(0.01, 2))
def test_agrees_with_the_full_matrices_of_equation_6(seed, noise, rate_noise, variance):
    random, eye = np.random.default_rng(seed), np.eye(5)
    state, covariance = kalman.start(random.normal(size=5), 0.5, 0.2)
    mean, full = state.ravel().copy(), np.kron(covariance, eye)
    observe = np.kron([[1, 0]], eye)
    for step in random.random(10) + 0.1:
        move = np.kron([[1, step], [0, 1]], eye)
        wander = rate_noise * np.array([[step**3 / 3, step**2 / 2], [step**2 / 2, step]])
        wander[0, 0] += noise * step
        mean, full = move @ mean, move @ full @ move.T + np.kron(wander, eye)
        measured = random.normal(size=5)
        gain = full @ observe.T @ np.linalg.inv(observe @ full @ observe.T + variance * eye)
        mean, full = mean + gain @ (measured - observe @ mean), full - gain @ observe @ full

        kalman.predict(state, covariance, step, noise, rate_noise)
        kalman.correct(state, covariance, measured, variance)
        assert state.ravel() == pytest.approx(mean, abs=1e-9)
        assert np.kron(covariance, eye) == pytest.approx(full, abs=1e-9)
