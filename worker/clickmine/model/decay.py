"""How fast sessions fade, and how that fits into integers.

Weights are integers, so that a sum is the same in whatever order it was made. A session's weight follows from its
number and the epoch. Within an epoch weights stay fixed, and newer sessions get larger ones. Epochs end at totals
known in advance, before a sum could overflow.
"""

import math
from typing import NamedTuple

NAMED_DECAYS = ("half-window", "none", "recall", "precision", "average")

_SUM_BITS = 62
_LEAST_BITS = 32
_MOST_GROWTH_BITS = 20
_LONGEST_EPOCH = 1 << 26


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
    factor: float
    window: int
    top_weight: int  # of an epoch's last session
    epoch_length: int  # 0: no decay

    @staticmethod
    def of(factor: float, window: int, least_share: float) -> Decay:
        """With weights that keep shares down to `least_share` right to six digits. Raises ValueError if none do."""
        if factor == 1:
            return Decay(factor, 0, 1, 0)
        lightest = max(least_share, factor ** (window - 1))
        top_bits = _SUM_BITS - math.log2(min(window, 1 / (1 - factor)))
        growth_bits = min(top_bits - max(_LEAST_BITS, math.log2(1e8 / lightest)), _MOST_GROWTH_BITS)
        if growth_bits < 0:
            raise ValueError(f"min_support is too small to be exact with a decay of {factor:.6g}; raise either")
        return Decay(factor, window, 2 ** int(top_bits), min(1 + int(growth_bits / -math.log2(factor)), _LONGEST_EPOCH))

    def epoch_end(self, total: int) -> int:
        """The total at which the weights in force at some total are last in force; 0 without decay."""
        return -(-total // self.epoch_length) * self.epoch_length if self.epoch_length else 0
