"""The constant-velocity Kalman filter of Han et al., eq. 6, for codes and positions alike.

That equation is block diagonal, with the same 2×2 block for every value, so one covariance serves
them all. `state` is (2, n): the values, then their rates of change. `covariance` is (2, 2).
"""

import numpy as np

from tracker_core.arrays import Doubles
from tracker_core.compiled import kernel


def start(values: Doubles, variance: float, rate_variance: float) -> tuple[Doubles, Doubles]:
    """The state and covariance of `values` at rest."""
    state = np.zeros((2, len(values)))
    state[0] = values
    return state, np.array([[variance, 0.0], [0.0, rate_variance]], np.float64)


@kernel
def predict(
    state: Doubles, covariance: Doubles, interval: float, noise: float, rate_noise: float
) -> None:
    """Advance in place. Values and rates each wander by their noise's variance a unit of time."""
    for index in range(state.shape[1]):
        state[0, index] += interval * state[1, index]
    shared, rate = covariance[0, 1], covariance[1, 1]
    covariance[0, 0] += interval * (
        noise + 2 * shared + interval * (rate + interval * rate_noise / 3)
    )
    covariance[0, 1] = covariance[1, 0] = shared + interval * (rate + interval * rate_noise / 2)
    covariance[1, 1] = rate + interval * rate_noise


@kernel
def correct(state: Doubles, covariance: Doubles, measured: Doubles, variance: float) -> None:
    """Take in, in place, a measurement of the (n,) values that has this `variance`."""
    gain = covariance[0, 0] / (covariance[0, 0] + variance)
    rate_gain = covariance[0, 1] / (covariance[0, 0] + variance)
    for index in range(state.shape[1]):
        surprise = measured[index] - state[0, index]
        state[0, index] += gain * surprise
        state[1, index] += rate_gain * surprise
    covariance[1, 1] -= rate_gain * covariance[0, 1]
    covariance[0, 1] = covariance[1, 0] = (1 - gain) * covariance[0, 1]
    covariance[0, 0] *= 1 - gain
