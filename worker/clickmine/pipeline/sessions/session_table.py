"""Kernels that give each open session, named by its key and its id, a slot."""

from typing import NamedTuple

import numpy as np

from clickmine.native.byte_strings import copy_bytes, digest_of, same_bytes
from clickmine.native.jit import Array, Record, device, kernel, record, short_kernel, wide

NO_SLOT = -1
SLOT = record(
    start=np.int64,  # of its id in `text`
    length=np.int32,
    key=np.int32,
    digest=np.int32,
    next=np.int32,  # in its chain, or among the free slots
    newest=np.int32,  # click
    count=np.int32,
)
SIZES = record(slots=np.int64, live=np.int64, text=np.int64, live_text=np.int64, free=np.int64, seed=np.int64)


class Table(NamedTuple):
    slots: Array
    chains: Array
    text: Array  # with a word to spare
    sizes: Record


@device
def _new_slot(table: Table, key: int, digest: int, text: Array, at: int, length: int) -> int:
    sizes, chain = table.sizes, digest & (len(table.chains) - 1)
    number = sizes.slots if sizes.free == NO_SLOT else sizes.free
    slot = table.slots[number]
    sizes.slots, sizes.free = max(sizes.slots, number + 1), NO_SLOT if sizes.free == NO_SLOT else slot.next
    slot.start, slot.length, slot.key, slot.digest = sizes.text, length, key, digest
    slot.next, table.chains[chain] = table.chains[chain], number
    sizes.text = copy_bytes(table.text, sizes.text, text, at, at + length)
    sizes.live, sizes.live_text = sizes.live + 1, sizes.live_text + length
    return wide(number)


@short_kernel
def find_slots(table: Table, keys: Array, text: Array, lengths: Array, found: Array) -> None:
    """There must be room for every name to be new. `text` needs a word to spare."""
    at = 0
    for row in range(len(keys)):  # apart, so that the next loop's cache misses overlap
        found[row], at = digest_of(text, at, lengths[row], table.sizes.seed + keys[row]), at + lengths[row]
    at = 0
    for row in range(len(keys)):
        length, key, digest = lengths[row], keys[row], found[row]
        number = wide(table.chains[digest & (len(table.chains) - 1)])
        while number != NO_SLOT:
            slot = table.slots[number]
            alike = (slot.digest == digest) & (slot.key == key) & (slot.length == length)
            if alike and same_bytes(table.text, slot.start, text, at, length):
                break
            number = wide(slot.next)
        found[row] = _new_slot(table, key, digest, text, at, length) if number == NO_SLOT else number
        at += length


@device
def release(table: Table, number: int) -> None:
    """Its name can still be read until the next slots are found."""
    slot, sizes = table.slots[number], table.sizes
    chain = slot.digest & (len(table.chains) - 1)
    before = table.chains[chain]
    if before == number:
        table.chains[chain] = slot.next
    else:
        while table.slots[before].next != number:
            before = table.slots[before].next
        table.slots[before].next = slot.next
    slot.next, sizes.free = sizes.free, number
    sizes.live, sizes.live_text = sizes.live - 1, sizes.live_text - slot.length


@kernel
def refill(table: Table, old_text: Array) -> None:
    """Put the slots that hold clicks into new chains and text."""
    sizes = table.sizes
    sizes.text = 0
    for number in range(sizes.slots):
        slot = table.slots[number]
        if slot.count:
            start, slot.start = slot.start, sizes.text
            sizes.text = copy_bytes(table.text, sizes.text, old_text, start, start + slot.length)
            chain = slot.digest & (len(table.chains) - 1)
            slot.next, table.chains[chain] = table.chains[chain], number


@device
def id_follows(table: Table, one: int, other: int) -> bool:
    """As text is ordered."""
    left, right = table.slots[one], table.slots[other]
    for offset in range(min(left.length, right.length)):
        if table.text[left.start + offset] != table.text[right.start + offset]:
            return bool(table.text[left.start + offset] > table.text[right.start + offset])
    return bool(left.length > right.length)
