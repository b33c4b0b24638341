"""The range of a column, in one pass."""

import numpy as np

from clickmine.jit import Array, short_kernel


@short_kernel
def _extent(column: Array) -> tuple[int, int, int]:
    least = most = column[0] if len(column) else 0
    total = 0
    for row in range(len(column)):
        least, most, total = min(least, column[row]), max(most, column[row]), total + column[row]
    return least, most, total


def extent(column: Array) -> tuple[int, int, int]:
    """The least, the greatest and the sum; zeros if it is empty."""
    return _extent(np.ascontiguousarray(column, np.int64))
