"""A window as visits. A visit is a run of clicks on one item."""

from typing import NamedTuple

import numpy as np

from clickmine.mining.window import Window
from clickmine.native.jit import Array

NO_ITEM = -1


class Visits(NamedTuple):
    items: Array  # their ids
    owners: Array  # their sessions' places in the window

    @staticmethod
    def of_clicks(window: Window) -> Visits:
        """Each click as one, until they are `merged`."""
        held = window.columns(window.span)
        return Visits(held.items.astype(np.int32), np.arange(len(held.lengths), dtype=np.int32).repeat(held.lengths))

    def merged(self) -> Visits:
        return self.only(self.items != self.previous())

    def only(self, chosen: Array) -> Visits:
        return Visits(self.items[chosen], self.owners[chosen])

    def previous(self) -> Array:
        """The item just before each, or NO_ITEM."""
        return np.where(np.diff(self.owners, prepend=-1) == 0, np.roll(self.items, 1), NO_ITEM)

    def following(self) -> Array:
        return np.where(np.diff(self.owners, append=-1) == 0, np.roll(self.items, -1), NO_ITEM)
