"""Each session's weight. model/decay.py has the scheme."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from clickmine.model.decay import Decay
from clickmine.native.jit import Array, device, short_kernel, unsigned

_FINE_BITS = 13
_FINE = 1 << _FINE_BITS


class Weights(NamedTuple):
    """Those of one epoch. A weight is the product of two small tables' entries for the session's age."""

    coarse: Array
    fine: Array
    epoch_end: int
    decays: bool

    @staticmethod
    def at(decay: Decay, total: int) -> Weights:
        coarse, fine = _tables(decay)
        return Weights(coarse, fine, decay.epoch_end(total), decay.epoch_length > 0)


@lru_cache(maxsize=32)
def _tables(decay: Decay) -> tuple[Array, Array]:
    # Products round alike on every machine, which powers don't.
    fine = np.cumprod(np.r_[1.0, np.full(_FINE, decay.factor)])
    strides = np.full((decay.window + decay.epoch_length) // _FINE, fine[-1])
    return np.cumprod(np.r_[float(decay.top_weight), strides]), fine


@device
def weight_of(weights: Weights, number: int) -> int:
    """Of a key's session; the first has number 0."""
    if not weights.decays:
        return 1
    age = weights.epoch_end - 1 - number
    return int(weights.coarse[unsigned(age >> _FINE_BITS)] * weights.fine[unsigned(age & _FINE - 1)] + 0.5)


@short_kernel
def write_weights(weights: Weights, first: int, out: Array) -> None:
    """Of the sessions from a number on. Those past the epoch's end get its last weight."""
    for at in range(len(out)):
        out[at] = weight_of(weights, min(first + at, weights.epoch_end - 1))
