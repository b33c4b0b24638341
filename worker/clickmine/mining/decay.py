"""Time decay as integer weights, so that a sum is the same in whatever order it was made.

A session's weight follows from its number and the epoch. Within an epoch weights stay fixed, and newer
sessions get larger ones. Epochs end at totals known in advance, before a sum could overflow.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from clickmine.jit import Array, device

NAMED_DECAYS = ("half-window", "none", "recall", "precision", "average")

_SUM_BITS = 62
_LEAST_BITS = 32
_MOST_GROWTH_BITS = 20
_LONGEST_EPOCH = 1 << 26
_FINE_BITS = 13
_FINE = 1 << _FINE_BITS


def decay_factor(decay: str | float, window: int, min_support: float, error: float) -> float:
    """The weight of a session relative to the next newer one."""
    if isinstance(decay, float):
        return decay
    if decay == "none":
        return 1.0
    if decay == "half-window":
        return math.pow(0.5, 2 / window)
    least_count = min_support * (1 - error) * window
    if least_count <= 1:
        raise ValueError(f"decay {decay!r} needs min_support * (1 - error) * window above 1; raise the window")
    recall = math.pow(1 - error, 2 / (2 * window - min_support * window - 1))
    precision = 1 - 1 / least_count
    return {"recall": recall, "precision": precision, "average": (recall + precision) / 2}[decay]


class Decay(NamedTuple):
    """Weights by age, as a product of two small tables."""

    coarse: Array
    fine: Array
    epoch_length: int  # 0: no decay

    @staticmethod
    @lru_cache(maxsize=32)
    def of(factor: float, window: int, least_share: float) -> "Decay":
        """Weights that keep shares down to `least_share` right to six digits."""
        if factor == 1:
            return Decay(np.ones(1), np.ones(1), 0)
        lightest = max(least_share, factor ** (window - 1))
        top_bits = _SUM_BITS - math.log2(min(window, 1 / (1 - factor)))
        growth_bits = min(top_bits - max(_LEAST_BITS, math.log2(1e8 / lightest)), _MOST_GROWTH_BITS)
        if growth_bits < 0:
            raise ValueError(f"min_support is too small to be exact with a decay of {factor:.6g}; raise either")
        epoch_length = min(1 + int(growth_bits / -math.log2(factor)), _LONGEST_EPOCH)
        # Products round alike on every machine, which powers don't.
        fine = np.cumprod(np.r_[1.0, np.full(_FINE, factor)])
        coarse = np.cumprod(np.r_[2.0 ** int(top_bits), np.full((window + epoch_length) // _FINE, fine[-1])])
        return Decay(coarse, fine, epoch_length)

    def epoch_end(self, total: int) -> int:
        """The total at which the current weights are last in force."""
        return -(-total // self.epoch_length) * self.epoch_length if self.epoch_length else 0


@device
def weight_of(decay: Decay, epoch_end: int, number: int) -> int:
    """The weight of a key's session; the first has number 0."""
    if decay.epoch_length == 0:
        return 1
    age = epoch_end - 1 - number
    return int(decay.coarse[np.uint64(age >> _FINE_BITS)] * decay.fine[np.uint64(age & _FINE - 1)] + 0.5)
