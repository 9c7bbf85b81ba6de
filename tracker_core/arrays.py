"""Names for the kinds of array that the tracker passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Pixels = NDArray[np.uint8]
type Floats = NDArray[np.float32]
type Doubles = NDArray[np.float64]
type Integers = NDArray[np.int64]

type Record = np.void
"""One element of a structured array. It is a view: writing to it changes that array."""
type Records = NDArray[np.void]

type Arrays = dict[str, NDArray[Any]]
"""Arrays by the names under which they are stored."""
