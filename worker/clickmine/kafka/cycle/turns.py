"""The stages' threads compute in turns.

NumPy lets go of the GIL at most calls. Two busy threads would hand it over each time, and wake another core for it,
with which a backlog takes a fifth longer.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_TURN = 0.25  # seconds; then the other goes on beside it, so that a slow snapshot or request holds up nothing


class Turns:
    def __init__(self) -> None:
        self._lock, self._holder, self._taken_at = threading.Lock(), 0, 0.0

    def _take(self) -> None:
        if self._lock.acquire(timeout=max(0, self._taken_at + _LONGEST_TURN - time.monotonic())):
            self._holder, self._taken_at = threading.get_ident(), time.monotonic()

    def _give_up(self) -> bool:
        if had_turn := self._holder == threading.get_ident():
            self._holder = 0
            self._lock.release()
        return had_turn

    @contextmanager
    def working(self) -> Iterator[None]:
        self._take()
        try:
            yield
        finally:
            self._give_up()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        had_turn = self._give_up()
        yield
        if had_turn:
            self._take()


TURNS = Turns()
