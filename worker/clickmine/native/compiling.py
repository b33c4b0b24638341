"""While kernels compile: processes that share a cache take turns at each, and a command can follow what goes on."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any
lazy import fcntl

from numba.core import event

_WAITING = "clickmine:waiting"
_PATIENCE, _POLL = 60, 0.05  # seconds; the other process may have been suspended

ready_kernels = set[str]()


def _wait_for(lock: IO[str]) -> None:
    for _ in range(int(_PATIENCE / _POLL)):
        with suppress(BlockingIOError):
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with event.trigger_event(_WAITING):
            time.sleep(_POLL)
    return None


def take_turns(dispatcher: Any) -> None:
    """A process that wants a kernel while another compiles it will wait, and then find it on disk."""
    load_or_compile = dispatcher.compile

    def in_turn(signature: Any) -> Any:
        path = Path(dispatcher.stats.cache_path, f"{dispatcher.__module__}.{dispatcher.__name__}.lock")
        with ExitStack() as stack:
            with suppress(ImportError, OSError):  # without locks, both compile it
                _wait_for(stack.enter_context(path.open("a")))
            entry_point = load_or_compile(signature)
        ready_kernels.add(path.stem)
        return entry_point

    dispatcher.compile = in_turn


def while_compiling(callback: Callable[[], object]) -> None:
    """Call back again and again while a kernel that is not on disk is compiled, here or by another process."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            callback()

        def on_end(self, _: object) -> None:
            pass

    for kind in ("numba:run_pass", _WAITING):
        event.register(kind, Listener())
