"""The Homotopy method (Donoho and Tsaig) for Han et al., eq. 4."""

import numpy as np

from tracker_core.arrays import Doubles, Floats, Integers
from tracker_core.numeric.jit import kernel

_DEPENDENT = 1e-5  # An atom this near (squared) to the span of those in use adds nothing.
_FREE, _USED, _DUPLICATE = 0, 1, 2


@kernel
def homotopy(
    atoms: Floats, signal: Floats, tolerance: float, most: int, signed: bool
) -> tuple[Doubles, float]:
    """The code of least L1 norm that rebuilds `signal` within `tolerance`, and the error left.

    `atoms` is (count, length), with rows of unit length, and the code is (count,). The solution is
    followed as its L1 penalty falls, one atom entering or leaving at each step. If `most` atoms do
    not reach the tolerance, the result is the exact solution for the error returned. Unless
    `signed`, no coefficient is negative.
    """
    count = len(atoms)
    most = min(most, count)
    code = np.zeros(count)
    correlation = np.empty(count)  # Each atom's product with the residual.
    slope = np.empty(count)  # How fast `correlation` falls along the current step.
    state = np.zeros(count, np.int64)
    used = np.empty(most, np.int64)
    products = np.empty((most, count))
    factor = np.empty((most, most))
    direction = np.empty(most)

    error = float(dot(signal, signal))
    penalty, entering, left, size = 0.0, -1, -1, 0
    for atom in range(count):
        correlation[atom] = dot(atoms[atom], signal)
        magnitude = abs(correlation[atom]) if signed else correlation[atom]
        if magnitude > penalty:
            penalty, entering = magnitude, atom

    for _ in range(8 * most):
        if penalty <= 1e-9 or error <= tolerance**2:
            break
        if entering >= 0:
            if size == most:
                break
            used[size] = entering
            for atom in range(count):
                products[size, atom] = dot(atoms[atom], atoms[entering])
            independent = _extend(factor, products, used, size)
            state[entering] = _USED if independent else _DUPLICATE
            size += independent

        curvature = _direction(factor, correlation, used, size, direction)
        for atom in range(count):
            slope[atom] = 0.0
        for slot in range(size):
            for atom in range(count):
                slope[atom] += direction[slot] * products[slot, atom]

        step, entering, leaving = penalty, -1, -1
        for atom in range(count):
            if state[atom] != _FREE:
                continue
            for sign in range(1, -2 if signed else 0, -2):
                gap, closing = penalty - sign * correlation[atom], 1 - sign * slope[atom]
                just_left = atom == left and sign * correlation[atom] > 0
                if gap < step * closing and closing > 1e-7 and not just_left:
                    step, entering = max(gap, 0.0) / closing, atom
        for slot in range(size):
            distance = -code[used[slot]] / direction[slot]
            if 0 < distance < step:
                step, entering, leaving = distance, -1, slot

        # The squared error is a parabola in the step.
        slack = penalty**2 - (error - tolerance**2) / curvature
        arrived = slack >= 0 and penalty - np.sqrt(slack) <= step
        if arrived:
            step = penalty - np.sqrt(slack)
        error -= curvature * step * (2 * penalty - step)
        penalty -= step
        for slot in range(size):
            code[used[slot]] += step * direction[slot]
        if arrived:
            break
        for atom in range(count):
            correlation[atom] -= step * slope[atom]

        left = -1
        if leaving >= 0:
            left = used[leaving]
            code[left], state[left] = 0.0, _FREE
            size -= 1
            for slot in range(leaving, size):
                used[slot] = used[slot + 1]
                for atom in range(count):
                    products[slot, atom] = products[slot + 1, atom]
                _extend(factor, products, used, slot)
    return code, np.sqrt(max(error, 0.0))


@kernel
def dot(first: Floats, second: Floats) -> np.float32:
    """The dot product of two short vectors, without the cost of a call to BLAS."""
    total = np.float32(0)
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@kernel
def _extend(factor: Doubles, products: Doubles, used: Integers, row: int) -> bool:
    """Fill one row of the Cholesky factor of the used atoms' products, if the atom is new."""
    rest = products[row, used[row]]
    for column in range(row):
        value = products[row, used[column]]
        for inner in range(column):
            value -= factor[row, inner] * factor[column, inner]
        factor[row, column] = value / factor[column, column]
        rest -= factor[row, column] ** 2
    factor[row, row] = np.sqrt(max(rest, _DEPENDENT))
    return bool(rest > _DEPENDENT)


@kernel
def _direction(
    factor: Doubles, correlation: Doubles, used: Integers, size: int, direction: Doubles
) -> float:
    """Fill `direction`, in which the used atoms' correlations fall alike. Returns its curvature."""
    curvature = 0.0
    for row in range(size):
        value = 1.0 if correlation[used[row]] > 0 else -1.0
        for column in range(row):
            value -= factor[row, column] * direction[column]
        direction[row] = value / factor[row, row]
        curvature += direction[row] ** 2
    for row in range(size - 1, -1, -1):
        value = direction[row]
        for below in range(row + 1, size):
            value -= factor[below, row] * direction[below]
        direction[row] = value / factor[row, row]
    return curvature
