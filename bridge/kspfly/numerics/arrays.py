"""Names for the array types that cross module boundaries."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Seeds = NDArray[np.uint64]
Numbers = TypeVar("Numbers", float, Floats)  # one, or an array of them
