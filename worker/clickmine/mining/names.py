"""Lists of text to ids, with a Python call only for each text that is new."""

from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from clickmine.jit import Array
from clickmine.packed import DONE, NOT_PLAIN, Seen, pack

_LIST_TAG = b"\xdd"
_unpack = msgspec.msgpack.Decoder(list[str]).decode


class NameTable:
    """A cache in front of a function from text to id. Clear it when an id changes."""

    def __init__(self) -> None:
        self._room, self._text_room = 255, 4096
        self.clear()

    def clear(self) -> None:
        self._seen, self._ids = Seen.with_room(self._room, self._text_room), np.zeros(self._room, np.uint32)

    def encode(self, sessions: list[Any], id_of: Callable[[str], int]) -> tuple[Array, Array]:
        """The clicks' ids, and the lengths of the sessions that have any. Raises TypeError unless all is text."""
        data = pack(sessions)
        codes, lengths = np.empty(len(data), np.int64), np.empty(len(sessions), np.int64)
        try:
            while not self._look_up(data, codes, lengths, id_of):
                self._grow()
        except BaseException:
            self.clear()  # some entries have no id
            raise
        filled, clicks = self._seen.sizes[2:].tolist()
        return self._ids.take(codes[:clicks]), lengths[:filled]

    def _look_up(self, data: Array, codes: Array, lengths: Array, id_of: Callable[[str], int]) -> bool:
        """Returns whether there was room."""
        seen = self._seen
        known, start = seen.sizes[:2].tolist()
        outcome = seen.look_up(data, codes, lengths)
        count, end = seen.sizes[:2].tolist()
        if outcome == NOT_PLAIN:
            raise TypeError
        if outcome == DONE and count > known:
            try:
                new = _unpack(_LIST_TAG + (count - known).to_bytes(4) + seen.text[start:end].tobytes())
            except msgspec.ValidationError:
                raise TypeError from None
            self._ids[known:count] = list(map(id_of, new))
        return outcome == DONE

    def _grow(self) -> None:
        if self._seen.sizes[0] == self._room:
            self._room = 4 * self._room + 3
        else:
            self._text_room *= 4
        self.clear()
