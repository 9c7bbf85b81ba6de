"""Names for the kinds of array that the tracker passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[np.uint8]
Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]

Record: TypeAlias = np.void
"""One element of a structured array. It is a view: writing to it changes that array."""
Records: TypeAlias = NDArray[np.void]

Arrays: TypeAlias = dict[str, NDArray[Any]]
"""Arrays by the names under which they are stored."""
