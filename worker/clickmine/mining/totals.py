"""Each item's count and weight in the window."""

import numpy as np

from clickmine.mining.decay import Weights, weight_of
from clickmine.mining.slide import Slide
from clickmine.mining.window import HeldSessions, Span, start_of
from clickmine.native.jit import Array, device, record, short_kernel, unsigned

TOTAL = record(
    weight=np.int64,
    count=np.int32,
    stamp=np.int32,  # of the session that last changed it, so that an item counts once a session
)


@device
def _add_sessions(totals: Array, held: HeldSessions, span: Span, sign: int, weights: Weights) -> int:
    """One loop over the clicks, since the end of each short session would be a mispredicted branch."""
    change, number = 0, span.first - 1
    for click in range(start_of(held, span.first), start_of(held, span.end)):
        begins = start_of(held, number + 1) == click
        number += begins
        weight = sign * weight_of(weights, number)
        change += weight * begins
        # Not the stamp that the session entered with, nor that of any other in the window.
        stamp = np.int32(sign * (1 + (number & 0x3FFFFFFF)))
        total = totals[held.clicks[unsigned(click)]]
        fresh = total.stamp != stamp
        total.stamp = stamp
        total.count += sign * fresh
        total.weight += weight * fresh
    return change


@short_kernel
def slide_totals(totals: Array, held: HeldSessions, slide: Slide) -> int:
    """Returns the change in the window's weight."""
    lost = _add_sessions(totals, held, slide.leaving, -1, slide.weights)
    return lost + _add_sessions(totals, held, slide.entering, 1, slide.weights)
