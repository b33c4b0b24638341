"""The figures in a pattern's JSON, at every magnitude."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickmine.mining.encoder import FoundSection, Layout
from clickmine.mining.ranked_items import RankedItems
from clickmine.mining.search.results import COMPLETE, ROW, Found
from clickmine.model.figures import Amount

WINDOW, WEIGHT = 10**8, 10**18
NEAR_POWERS = st.builds(lambda power, step: 10**power + step, st.integers(0, 18), st.integers(-1, 1))
COUNTS, WEIGHTS = (
    (st.integers(1, most) | NEAR_POWERS).filter(range(1, most + 1).__contains__) for most in (WINDOW, WEIGHT)
)


@given(st.lists(st.tuples(WEIGHTS, WEIGHTS, st.floats(0, 1, allow_subnormal=False), COUNTS), min_size=1))
def test_counts_are_exact_and_shares_have_eight_digits(figures):
    rows = np.array([(*one, WINDOW, at, at + 1) for at, one in enumerate(figures)], ROW)
    layout, ranked = Layout(Amount(WINDOW, WEIGHT), 0, with_base=True), RankedItems.of(np.arange(1), ["a"])
    written = FoundSection(Found(rows, np.zeros(len(rows), np.int32), COMPLETE), ranked, layout).written()
    for found, (weight, score, baseline, count) in zip(
        json.loads(b"".join(written.pieces()))["patterns"], figures, strict=True
    ):
        assert (found["count"], found["base_count"]) == (count, WINDOW)
        shares = [found[name] for name in ("support", "decayed_support", "score", "baseline")]
        assert shares == pytest.approx([count / WINDOW, weight / WEIGHT, score / WEIGHT, baseline], rel=6e-8, abs=0)
