"""Kernels that read lists of Python values, against plain Python."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickmine.packed import distinct, integers, utf8_lengths
from clickmine.pipeline import codec

EDGES = [sign * (1 << bits) + step for bits in (5, 7, 8, 15, 16, 31, 32) for sign in (1, -1) for step in (-1, 0)]
INTEGERS = st.integers(-(1 << 63), (1 << 63) - 1) | st.sampled_from(EDGES)
TEXTS = st.text(max_size=12) | st.builds(
    lambda size, end: "é" * size + end, st.sampled_from([15, 127, 32_767]), st.text("ab", max_size=2)
)
VALUES = st.none() | st.booleans() | INTEGERS | st.floats(0.25, 0.75) | TEXTS | TEXTS.map(str.encode)


@given(st.lists(INTEGERS, max_size=40), st.lists(TEXTS, max_size=20))
def test_integers_and_lengths(numbers, texts):
    assert integers(numbers).tolist() == numbers
    assert utf8_lengths(texts).tolist() == [len(text.encode()) for text in texts]
    assert codec.decode(codec.encode(integers(numbers)), np.ndarray).tolist() == numbers


@pytest.mark.parametrize("other", [True, None, 1.0, "1", b"1", [1], {}, 1 << 63, 1 << 64, object()])
def test_anything_else_is_no_integer(other):
    with pytest.raises(TypeError):
        integers([1, other, 2])


@given(st.lists(VALUES, min_size=1, max_size=30), st.randoms())
def test_distinct_values_are_numbered_as_they_first_come(pool, rng):
    values = ["first", *rng.choices(pool, k=60), "last"]
    typed = [(type(value), value) for value in values]
    last_rows = {value: row for row, value in enumerate(typed)}
    rows, codes = distinct(values)
    assert rows == list(last_rows.values())
    assert codes.tolist() == list(map(list(last_rows).index, typed))
