"""Classes of a session's length, and of a click's depth in it: 1 to 6 each alone, then two for each doubling."""

import numpy as np

from clickmine.native.jit import device, unsigned, wide

CLASSES = 24
_EXACT, _LONGEST = 6, 4096
_NUMBERS = np.arange(_LONGEST + 1)
_OCTAVES = np.log2(np.maximum(_NUMBERS / (_EXACT + 1), 1))
_CLASS = np.clip(np.where(_NUMBERS > _EXACT, _EXACT + 2 * _OCTAVES, _NUMBERS - 1), 0, CLASSES - 1).astype(np.uint8)
MIDDLES = np.bincount(_CLASS[1:], _NUMBERS[1:]) / np.bincount(_CLASS[1:])


@device
def class_of(number: int) -> int:
    return wide(_CLASS[unsigned(min(number, _LONGEST))])
