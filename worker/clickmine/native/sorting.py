"""Sorting and searching in kernels, where NumPy's sorts would allocate."""

from collections.abc import Callable
from typing import Any

from clickmine.native.jit import Array, device, large_device, unsigned

_RUN = 16  # so few values are sorted by insertion; a power of two


def sorter(follows: Callable[[Any, int, int], bool]) -> Callable[[Array, Array, Any], None]:
    """A stable merge sort, `sort(values, spare, context)`. `spare` is as long; `context` goes to `follows`."""

    def sort(values: Array, spare: Array, context: Any) -> None:
        for end in range(1, len(values)):
            value, hole = values[end], end
            while hole & _RUN - 1 and follows(context, values[hole - 1], value):
                values[hole] = values[hole - 1]
                hole -= 1
            values[hole] = value
        if len(values) > _RUN:
            merge_runs(values, spare, context)

    def merge_runs(values: Array, spare: Array, context: Any) -> None:
        width = _RUN
        while width < len(values):
            for middle in range(width, len(values), 2 * width):
                if not follows(context, values[middle - 1], values[middle]):
                    continue
                for at in range(width):
                    spare[at] = values[middle - width + at]
                left, right, end, out = 0, middle, min(middle + width, len(values)), middle - width
                while left < width:
                    if right < end and follows(context, spare[left], values[right]):
                        values[out], right = values[right], right + 1
                    else:
                        values[out], left = spare[left], left + 1
                    out += 1
            width *= 2

    for function in (sort, merge_runs):
        function.__qualname__ += follows.__name__  # Numba tells compiled functions apart by name
    large_device(merge_runs)
    return device(sort)


@device
def _greater(_: None, one: int, other: int) -> bool:
    return one > other


_sort_by_value = sorter(_greater)


@device
def sort(values: Array, spare: Array) -> None:
    _sort_by_value(values, spare, None)


@device
def is_among(wanted: int, values: Array, first: int, end: int) -> bool:
    """Whether a sorted range holds a value. No branch depends on the values."""
    size = end - first
    while size > 1:
        first += (size >> 1) * (values[unsigned(first + (size >> 1))] <= wanted)
        size -= size >> 1
    return bool(size and values[unsigned(first)] == wanted)
