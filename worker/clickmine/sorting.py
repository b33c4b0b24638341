"""Sorting in kernels, where NumPy's sorts would allocate."""

from collections.abc import Callable
from typing import Any

import numpy as np

from clickmine.jit import Array, device


def sorter(follows: Callable[[Any, int, int], bool]) -> Callable[[Array, Any], None]:
    """A Shell sort, which is quick on the short and the nearly sorted. Its second argument goes to `follows`."""

    def sort(values: Array, context: Any) -> None:
        stride = 1
        while stride < len(values) // 9:
            stride = 3 * stride + 1
        while stride:
            for at in range(stride, len(values)):
                value = values[np.uint64(at)]
                while at >= stride and follows(context, values[np.uint64(at - stride)], value):
                    values[np.uint64(at)] = values[np.uint64(at - stride)]
                    at -= stride
                values[np.uint64(at)] = value
            stride //= 3

    sort.__qualname__ += follows.__name__  # Numba tells compiled functions apart by name
    return device(sort)


@device
def _greater(_: None, one: int, other: int) -> bool:
    return one > other


_sort_by_value = sorter(_greater)


@device
def sort(values: Array) -> None:
    _sort_by_value(values, None)
