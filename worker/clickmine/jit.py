"""How kernels are compiled, and the flat arrays that they work on.

Kernels never allocate. That lets them run without Numba's reference counting, which otherwise costs an
atomic operation per array and call. One that runs out of room raises, and its caller grows the arrays.
A compiled function can pass a slice on, but not return one.
"""

import re
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

wide: Any = np.int64  # a function is compiled again for each width of integer that it is passed

_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
_COMPILED = re.compile(rb"@\w*kernel|@\w*device|= record\(|@numba")


@cache
def _source_digest() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return f"_{zlib.crc32(b''.join(source for source in sources if _COMPILED.search(source))):08x}"


def _cached(function: Function, nogil: bool) -> Function:
    # Numba names the cache after the function, and checks only its own file for changes, not its callees'.
    function.__qualname__ += _source_digest()
    return cast(Function, numba.njit(cache=True, nogil=nogil, **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk. Other threads run meanwhile."""
    return _cached(function, nogil=True)


def short_kernel(function: Function) -> Function:
    """One that keeps the GIL, since waking another thread would cost more than it does."""
    return _cached(function, nogil=False)


def device(function: Function) -> Function:
    """Compile a function that only kernels call. It is inlined, since a call would cost more than most do."""
    return cast(Function, numba.extending.register_jitable(forceinline=True, **_OPTIONS)(function))


def large_device(function: Function) -> Function:
    """One that is not copied into its callers. A call passes every array anew, but compiling takes less time."""
    return cast(Function, numba.extending.register_jitable(**_OPTIONS)(function))


def record(**fields: DTypeLike) -> np.dtype[Any]:
    """A C struct, whose fields are attributes both in kernels and in Python."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def with_room(array: Array, size: int) -> Array:
    """The array itself if it holds `size` entries, else a zero-padded copy with room to spare."""
    if size <= len(array):
        return array
    grown = np.zeros(max(size, len(array) * 3 // 2), array.dtype)
    grown[: len(array)] = array
    return grown


def on_first_compile(callback: Callable[[], None]) -> None:
    """Call back when a kernel turns out not to be on disk."""

    class Listener(event.Listener):  # type: ignore[misc]
        called = False

        def on_start(self, _: object) -> None:
            if not self.called:
                self.called = True
                callback()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Listener())
