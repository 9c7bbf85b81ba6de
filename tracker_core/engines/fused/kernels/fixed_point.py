"""Grids of cells as they are stored: in whole numbers, which keeps state small and exact."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Floats
from tracker_core.features.cells import blank
from tracker_core.numeric.jit import kernel

FILTER_UNIT, TEMPLATE_UNIT = 2.0**-17, 1 / 160
"""What 1 stands for in a filter (16 bits) and in a template (8 bits)."""


@kernel
def unpack(stored: NDArray[Any], unit: float) -> Floats:
    grid = blank(stored.shape[0], stored.shape[1])
    numbers, values, factor = stored.ravel(), grid.ravel(), np.float32(unit)
    for index in range(values.size):
        values[index] = np.float32(numbers[index]) * factor
    return grid


@kernel
def blend(stored: NDArray[Any], grid: Floats, unit: float, rate: float) -> None:
    """Move `stored` toward `grid`, which has its shape, by the share `rate`."""
    numbers, values = stored.ravel(), grid.ravel()
    kept, added = np.float32(1 - rate), np.float32(rate / unit)
    most = np.float32(np.iinfo(stored.dtype).max)
    for index in range(values.size):
        value = kept * np.float32(numbers[index]) + added * values[index]
        numbers[index] = np.int32(np.rint(min(max(value, -most), most)))
