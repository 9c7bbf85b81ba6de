"""Non-negative L1 coding over target templates and trivial templates (Dai et al., eq. 3)."""

import numpy as np

from tracker_core.arrays import Floats
from tracker_core.numeric.homotopy import dot
from tracker_core.numeric.jit import kernel

_SWEEPS = 3


@kernel
def solve_patches(
    templates: Floats,
    products: Floats,
    patches: Floats,
    penalty: float,
    rounds: int,
    both_signs: bool,
) -> tuple[Floats, Floats]:
    """Each patch's (count,) target coefficients, and the squared length that they explain.

    `templates` is (parts, count, pixels), `products` their (parts, count, count) Gram matrices and
    `patches` (parts, pixels). The trivial templates are [I, -I] with `both_signs`, else I alone.
    Their coefficients have a closed form: all that a pixel's residual exceeds half the penalty by.
    So each round takes those out, then improves the few target coefficients by coordinate descent.
    """
    parts, count, pixels = templates.shape
    codes = np.zeros((parts, count), np.float32)
    explained = np.empty(parts, np.float32)
    residual = np.empty(pixels, np.float32)
    gradient = np.empty(count, np.float32)
    upper = np.float32(penalty / 2)
    lower = -upper if both_signs else np.float32(-np.inf)
    for part in range(parts):
        code, patch, gram = codes[part], patches[part], products[part]
        for pixel in range(pixels):
            residual[pixel] = patch[pixel]
        for round_ in range(rounds):
            if round_ > 0:
                for pixel in range(pixels):
                    residual[pixel] = min(max(residual[pixel], lower), upper)
            for index in range(count):
                gradient[index] = dot(templates[part, index], residual) - upper
            for _ in range(_SWEEPS * count):
                # The steepest coordinate first: templates are nearly parallel, and few are needed.
                best, change = 0, np.float32(0)
                for index in range(count):
                    step = max(gradient[index], -code[index])
                    if abs(step) > abs(change):
                        best, change = index, step
                if abs(change) < 1e-4:
                    break
                code[best] += change
                for index in range(count):
                    gradient[index] -= change * gram[best, index]
            for pixel in range(pixels):
                residual[pixel] = patch[pixel]
            for index in range(count):
                weight, template = code[index], templates[part, index]
                if weight > 0:
                    for pixel in range(pixels):
                        residual[pixel] -= weight * template[pixel]
        explained[part] = dot(patch, patch) - dot(residual, residual)
    return codes, explained
