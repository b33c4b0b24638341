"""Kernels that give each open session, named by its key and its id, a slot."""

from typing import NamedTuple

import numpy as np

from clickmine.jit import Array, device, kernel, record, short_kernel
from clickmine.words import copy_bytes, digest_of, prefetch, same_bytes

NO_SLOT = -1
AHEAD = 8  # how early a kernel asks for what it will read at random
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
    sizes: Array


@short_kernel
def find_slots(table: Table, keys: Array, text: Array, lengths: Array, found: Array) -> None:
    """There must be room for every name to be new. `text` needs a word to spare."""
    sizes, at = table.sizes[0], 0
    for row in range(len(keys)):
        found[row] = digest_of(text, at, lengths[row], sizes.seed + keys[row])
        at += lengths[row]
    at, mask, last = 0, len(table.chains) - 1, len(keys) - 1
    for row in range(len(keys)):
        prefetch(table.chains, found[min(row + 2 * AHEAD, last)] & mask)
        prefetch(table.slots, table.chains[found[min(row + AHEAD, last)] & mask])
        length, key, digest = lengths[row], keys[row], found[row]
        chain = np.uint64(digest & mask)
        number = int(table.chains[chain])
        while number != NO_SLOT:
            slot = table.slots[np.uint64(number)]
            alike = (slot.digest == digest) & (slot.key == key) & (slot.length == length)
            if alike and same_bytes(table.text, slot.start, text, at, length):
                break
            number = int(slot.next)
        if number == NO_SLOT:
            number = sizes.slots if sizes.free == NO_SLOT else sizes.free
            slot = table.slots[number]
            sizes.slots, sizes.free = max(sizes.slots, number + 1), NO_SLOT if sizes.free == NO_SLOT else slot.next
            prefetch(table.slots, sizes.free)
            slot.start, slot.length, slot.key, slot.digest = sizes.text, length, key, digest
            slot.next, table.chains[chain] = table.chains[chain], number
            sizes.text = copy_bytes(table.text, sizes.text, text, at, at + length)
            sizes.live, sizes.live_text = sizes.live + 1, sizes.live_text + length
        found[row] = number
        at += length


@device
def release(table: Table, number: int) -> None:
    """Its name can still be read until the next slots are found."""
    slot, sizes = table.slots[number], table.sizes[0]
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
    sizes = table.sizes[0]
    sizes.text = 0
    for number in range(sizes.slots):
        slot = table.slots[number]
        if slot.count:
            start, slot.start = slot.start, sizes.text
            sizes.text = copy_bytes(table.text, sizes.text, old_text, start, start + slot.length)
            chain = slot.digest & (len(table.chains) - 1)
            slot.next, table.chains[chain] = table.chains[chain], number


@device
def id_order(table: Table, one: int, other: int) -> int:
    """Negative, zero or positive, as text is ordered."""
    left, right = table.slots[one], table.slots[other]
    for offset in range(min(left.length, right.length)):
        if table.text[left.start + offset] != table.text[right.start + offset]:
            return 1 if table.text[left.start + offset] > table.text[right.start + offset] else -1
    return int(left.length - right.length)
