"""The constant-velocity Kalman filter of Han et al., eq. 6, for codes and positions alike.

That equation is block diagonal, with the same 2×2 block for every value, so one covariance serves
them all. `state` is (2, n): the values, then their rates of change. `covariance` is (2, 2).
"""

import numpy as np

from tracker_core.arrays import Doubles
from tracker_core.numeric.jit import kernel


def start(values: Doubles, variance: float, rate_variance: float) -> tuple[Doubles, Doubles]:
    """The state and covariance of `values` at rest."""
    state = np.zeros((2, len(values)))
    state[0] = values
    return state, np.array([[variance, 0.0], [0.0, rate_variance]], np.float64)


@kernel
def spread(
    variance: float,
    shared: float,
    rate_variance: float,
    interval: float,
    noise: float,
    rate_noise: float,
) -> tuple[float, float, float]:
    """The covariance's three entries after `interval`.

    `noise` and `rate_noise` are the process noise: the variance that values and rates gain in a
    unit of time.
    """
    gained = interval * rate_noise
    return (
        variance + interval * (noise + 2 * shared + interval * (rate_variance + gained / 3)),
        shared + interval * (rate_variance + gained / 2),
        rate_variance + gained,
    )


@kernel
def narrow(
    variance: float, shared: float, rate_variance: float, measured_variance: float
) -> tuple[float, float, float, float, float]:
    """A measurement's gains for values and for rates, then the covariance's entries after it."""
    total = variance + measured_variance
    gain, rate_gain = variance / total, shared / total
    kept = 1 - gain
    return gain, rate_gain, kept * variance, kept * shared, rate_variance - rate_gain * shared


@kernel
def predict(
    state: Doubles, covariance: Doubles, interval: float, noise: float, rate_noise: float
) -> None:
    """Advance by `interval`, in place."""
    for index in range(state.shape[1]):
        state[0, index] += interval * state[1, index]
    covariance[0, 0], covariance[0, 1], covariance[1, 1] = spread(
        covariance[0, 0], covariance[0, 1], covariance[1, 1], interval, noise, rate_noise
    )
    covariance[1, 0] = covariance[0, 1]


@kernel
def correct(state: Doubles, covariance: Doubles, measured: Doubles, variance: float) -> None:
    """Take in, in place, a measurement of the (n,) values that has this `variance`."""
    gain, rate_gain, covariance[0, 0], covariance[0, 1], covariance[1, 1] = narrow(
        covariance[0, 0], covariance[0, 1], covariance[1, 1], variance
    )
    covariance[1, 0] = covariance[0, 1]
    for index in range(state.shape[1]):
        innovation = measured[index] - state[0, index]
        state[0, index] += gain * innovation
        state[1, index] += rate_gain * innovation
