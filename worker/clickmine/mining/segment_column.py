"""One segment's value for each session that a window holds."""

import numpy as np

from clickmine.mining.vocabulary import Vocabulary
from clickmine.model.columns import Texts
from clickmine.native.jit import with_room

NO_VALUE = 0


class SegmentColumn:
    def __init__(self) -> None:
        self.values = Vocabulary()
        self.values.keep("")  # as NO_VALUE
        self.codes = np.zeros(0, np.uint32)  # by a session's number, less the window's base

    def write(self, first: int, end: int, values: Texts | None) -> None:
        self.codes = with_room(self.codes, end)
        self.codes[first:end] = self.values.encode(values.names).take(values.codes) if values else NO_VALUE

    def keep_only(self, kept: slice) -> None:
        self.codes = self.codes[kept].copy()
        if self.values.overgrown:
            self.values.keep_only(self.codes)
