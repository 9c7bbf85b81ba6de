"""Names for the kinds of array that the tracker passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[np.uint8]
Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]

Arrays: TypeAlias = dict[str, NDArray[Any]]
"""State as named arrays, each stored again only when its bytes change.

A name that starts with `_` is a cache: it is not saved, so its owner must be able to derive it
again, bit for bit, from the others.
"""
