"""The figures in a pattern's JSON, at every magnitude."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickmine.mining.encoder import Layout, write_rows
from clickmine.mining.lexicon import Lexicon
from clickmine.mining.scratch import ROW

WINDOW, WEIGHT = 10**8, 10**18
NEAR_POWERS = st.builds(lambda power, step: 10**power + step, st.integers(0, 18), st.integers(-1, 1))
COUNTS, WEIGHTS = (
    (st.integers(1, most) | NEAR_POWERS).filter(range(1, most + 1).__contains__) for most in (WINDOW, WEIGHT)
)


@given(st.lists(st.tuples(WEIGHTS, WEIGHTS, st.floats(0, 1, allow_subnormal=False), COUNTS), min_size=1))
def test_counts_are_exact_and_shares_have_eight_digits(figures):
    rows, lexicon = np.array([(*one, WINDOW, 0, 1) for one in figures], ROW), Lexicon.of(np.arange(1), ["a"])
    out, sizes = np.empty(400 * len(rows), np.uint8), np.empty(len(rows), np.int64)
    layout = Layout(WINDOW, WEIGHT, 0, with_base=True, with_absent=False)
    size = write_rows(rows, np.zeros(1, np.int32), lexicon.text, lexicon.ends, layout, out, sizes)
    for found, (weight, score, baseline, count) in zip(
        json.loads(b"[%b]" % out[: size - 1].data), figures, strict=True
    ):
        assert (found["count"], found["base_count"]) == (count, WINDOW)
        shares = [found[name] for name in ("support", "decayed_support", "score", "baseline")]
        assert shares == pytest.approx([count / WINDOW, weight / WEIGHT, score / WEIGHT, baseline], rel=6e-8, abs=0)
