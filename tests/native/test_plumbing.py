"""Bits, sorting and the text table, against plain Python."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickmine.native.bits import bits_below, popcount, trailing_zeros, without_lowest_bit, wrapping_product
from clickmine.native.jit import device, record
from clickmine.native.sorting import is_among, sorter
from clickmine.native.text_table import TextTable

WORDS = st.integers(-(1 << 63), (1 << 63) - 1) | st.sampled_from([-(1 << 63), -1, 1 << 62])
TEXTS = st.text(max_size=12) | st.builds(
    lambda size, end: "é" * size + end, st.sampled_from([15, 127, 32_767]), st.text("ab", max_size=2)
)


def bit_tricks(word, other, count):
    return (
        popcount(word),
        trailing_zeros(word),
        without_lowest_bit(word),
        wrapping_product(word, other),
        bits_below(count),
    )


@pytest.mark.parametrize("tricks", [bit_tricks, numba.njit(bit_tricks)], ids=["plain", "compiled"])
@given(WORDS.filter(bool), WORDS, st.integers(1, 64))
def test_bit_tricks(tricks, word, other, count):
    expected = [
        (word % 2**64).bit_count(),
        (word & -word).bit_length() - 1,
        word & word - 1,
        word * other,
        2**count - 1,
    ]
    found = tricks(np.int64(word), np.int64(other), count)
    assert [int(one) % 2**64 for one in found] == [one % 2**64 for one in expected]


@device
def has_greater_key(keys, one, other):
    return keys[one] > keys[other]


sort_by_key = sorter(has_greater_key)


@numba.njit
def order_of(keys):
    order = np.arange(len(keys))
    sort_by_key(order, np.empty_like(order), keys)
    return order, is_among(3, keys[order], 0, len(keys))


@given(st.integers(0, 300), st.sampled_from([2, 30, 1000]), st.integers(0, 2**32))
def test_the_sort_is_stable_and_its_result_can_be_searched(size, different, seed):
    keys = np.random.default_rng(seed).integers(different, size=size)
    order, found = order_of(keys)
    assert (order.tolist(), found) == (np.argsort(keys, kind="stable").tolist(), 3 in keys)


@given(
    st.lists(TEXTS, min_size=1, max_size=20), st.lists(st.sampled_from([0, 1, 15, 16, 300]), max_size=20), st.randoms()
)
def test_each_text_is_asked_for_its_id_once(pool, lengths, rng):
    lists, table, asked = [rng.choices(pool, k=length) for length in lengths], TextTable(), []
    table.encode(lists, pool.index)
    ids, found_lengths = table.encode(lists, asked.append)
    assert ids.tolist() == [pool.index(text) for texts in lists for text in texts]
    assert (found_lengths.tolist(), asked) == (list(filter(None, lengths)), [])


def test_a_field_that_plain_python_could_not_read_is_refused():
    with pytest.raises(ValueError, match="'item'"):
        record(item=np.int32)
