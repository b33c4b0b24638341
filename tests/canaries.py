"""Each passes only in the mode that test_kernel_modes.py runs it in."""

import sys

import numpy as np
import pytest

from clickmine import Miner
from clickmine.mining.decay import Weights, write_weights


def test_an_index_past_the_end_raises():
    """In a device that a cached kernel calls. Unchecked, it reads the rest of the longer array."""
    longer = np.ones(100)
    with pytest.raises(IndexError):
        write_weights(Weights(longer[:1], longer[:1], epoch_end=50, decays=True), 0, np.empty(1, np.int64))


def test_a_debugger_sees_into_a_kernel():
    entered, tracer = set(), sys.gettrace()
    sys.settrace(lambda frame, *_: entered.add(frame.f_code.co_name))
    try:
        Miner(step=1, min_count=1).extend([["home", "cart"]])
    finally:
        sys.settrace(tracer)
    assert {"enumerate_closed", "grow_sequences"} <= entered
