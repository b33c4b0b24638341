"""How kernels are compiled, and the flat arrays that they work on.

Kernels never allocate. One that runs out of room raises, and its caller grows the arrays and calls again.
A compiled function can pass a slice on, but not return one. Under NUMBA_DISABLE_JIT=1 all of them are plain Python.
"""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import DTypeLike, NDArray

from clickmine.native import compiling, devices

Array = NDArray[Any]
Record = Any  # one value of a `record` type; setting a field changes it in place

# In plain Python a narrow integer overflows, and a kernel is compiled again for each width that it is passed.
wide: Any = np.int64
# As an index, this spares Numba's test for a negative one. Without it the itemset benchmarks take 1.35 times as long.
unsigned: Any = int if numba.config.DISABLE_JIT else np.uint64

# `_nrt` is private, which is why Numba's version has an upper bound. It turns off reference counting, an atomic
# operation for each array and call, with which the itemset benchmarks take 8 times as long.
_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
_SIGNS_OF_COMPILING = (b"@kernel", b"_kernel", b"@device", b"_device", b"= record(", b"import numba", b"from numba")


@cache
def _source_digest() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    compiled = (source for source in sources if any(sign in source for sign in _SIGNS_OF_COMPILING))
    return f"_{zlib.crc32(b''.join(compiled)):08x}"


def _cached[Function: Callable[..., Any]](function: Function, nogil: bool) -> Function:
    # Numba names the cache after the function, and checks only its own file for changes, not its callees'.
    function.__qualname__ += _source_digest()
    dispatcher = numba.njit(cache=True, nogil=nogil, **_OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        compiling.take_turns(dispatcher)
        # Loading would first import Numba's whole compiler, which makes a small `mine` take 1.3 times as long.
        dispatcher._cache.load_overload = dispatcher._cache._load_overload
    return cast(Function, dispatcher)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk. Other threads run meanwhile."""
    return _cached(function, nogil=True)


def short_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """One that keeps the GIL, since waking another thread would cost more than it does."""
    return _cached(function, nogil=False)


def device[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function into the kernels that call it. Called from Python, it runs as Python.

    Of a named tuple that holds arrays, it can only read fields by name and pass it to other devices.
    """
    devices.register(function, _OPTIONS, inline=True)
    return function


def large_device[Function: Callable[..., Any]](function: Function) -> Function:
    """One that is not copied into its callers. A call passes every array anew, but compiling takes less time."""
    devices.register(function, _OPTIONS, inline=False)
    return function


class _Record(np.void):  # type: ignore[misc]  # final only in NumPy's stubs
    """Like np.record, which takes several times as long to pass to a kernel."""

    def __getattr__(self, name: str) -> Any:
        if name not in (self.dtype.fields or ()):
            raise AttributeError(name)
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


def record(**fields: DTypeLike) -> np.dtype[Any]:
    """A C struct, whose fields are attributes both in kernels and in Python."""
    if hidden := [name for name in fields if hasattr(_Record, name)]:
        raise ValueError(f"in Python, NumPy's own attribute would hide the field {hidden[0]!r}")
    return np.dtype((_Record, np.dtype(list(fields.items()), align=True)))


def zeroed(kind: np.dtype[Any]) -> Record:
    """A single record, for numbers that a kernel keeps or hands back."""
    return np.zeros(1, kind)[0]


def with_room(array: Array, size: int) -> Array:
    """The array itself if it holds `size` entries, else a zero-padded copy with room to spare."""
    if size <= len(array):
        return array
    grown = np.zeros(max(size, len(array) * 3 // 2), array.dtype)
    grown[: len(array)] = array
    return grown
