"""Bitmaps that slide with a window: of the commonest items, of each class of length, and of the watched patterns."""

from typing import NamedTuple

import numpy as np

from clickmine.mining.behaviour.depths import CLASSES, class_of
from clickmine.mining.behaviour.groups import word_count
from clickmine.mining.watch import Watch
from clickmine.mining.window import HeldSessions, Span, Window, start_of
from clickmine.native.bits import bits_below, set_bit
from clickmine.native.jit import Array, kernel, short_kernel, unsigned, wide


class _Marked(NamedTuple):
    slots: Array
    moves: Array
    bitmaps: Array
    origin: int  # the number of the session of the first bit


@kernel
def _mark(marked: _Marked, held: HeldSessions, span: Span, sign: int) -> None:
    """A leaving session only takes its moves back; its bits are shifted out."""
    outside = len(marked.moves) - 1
    for number in range(span.first, span.end):
        last, before, visits = wide(-1), outside, 0
        for click in range(start_of(held, number), start_of(held, number + 1)):
            item = wide(held.clicks[unsigned(click)])
            slot, moved = wide(marked.slots[unsigned(item)]), item != last
            marked.moves[unsigned(before), unsigned(slot)] += sign * moved
            last, before, visits = item, slot, visits + moved
            if sign > 0:
                set_bit(marked.bitmaps, slot, number - marked.origin)
        marked.moves[unsigned(before), unsigned(outside)] += sign
        if sign > 0:
            set_bit(marked.bitmaps, outside + class_of(visits), number - marked.origin)


@short_kernel
def _shift(old: Array, places: int, new: Array) -> None:
    skipped, bits = places >> 6, places & 63
    kept, low = min(old.shape[1] - skipped, new.shape[1]), bits_below(64 - bits)
    for row in range(len(old)):
        for at in range(kept):
            new[row, at] = old[row, unsigned(at + skipped)] >> bits & low
        for at in range(min(old.shape[1] - skipped - 1, kept) if bits else 0):
            new[row, at] |= old[row, unsigned(at + skipped + 1)] << 64 - bits


class Marks:
    """Each of `ids` has a slot, and all other items share the next one. In `moves`, the last stands for no click."""

    def __init__(self, window: Window, watch: Watch, ids: Array) -> None:
        self._window, self._watch, self.ids = window, watch, ids
        self.span = Span(window.first, window.first)
        self.slots = np.zeros(0, np.int32)  # by item id
        self.moves = np.zeros((len(ids) + 2, len(ids) + 2), np.int32)  # from an item to a different one
        self.bitmaps = np.zeros((len(ids) + 1 + CLASSES + len(watch.patterns), 1), np.int64)
        self.cover_vocabulary()

    @property
    def nbytes(self) -> int:
        return self.slots.nbytes + self.moves.nbytes + self.bitmaps.nbytes

    @property
    def lengths(self) -> Array:
        """By the class of a session's length, in which a run of one item counts once."""
        return self.bitmaps[len(self.ids) + 1 :][:CLASSES]

    @property
    def watched(self) -> Array:
        return self.bitmaps[len(self.ids) + 1 + CLASSES :]

    def cover_vocabulary(self) -> None:
        if len(self.slots) < len(self._window.vocabulary.names):
            self.slots = np.full(len(self._window.vocabulary.names) * 5 // 4, len(self.ids), np.int32)
            self.slots[self.ids] = np.arange(len(self.ids))

    def follow(self) -> None:
        before, after, held = self.span, self._window.span, self._window.held
        bitmaps = np.zeros((len(self.bitmaps), word_count(after.sessions)), np.int64)
        _shift(self.bitmaps, after.first - before.first, bitmaps)
        self.bitmaps, self.span, entering = bitmaps, after, Span(before.end, after.end)
        marked = _Marked(self.slots, self.moves, bitmaps, after.first)
        _mark(marked, held, Span(before.first, after.first), -1)
        _mark(marked, held, entering, 1)
        first_word, lead = divmod(entering.first - after.first, 64)
        for words, pattern in zip(self.watched, self._watch.patterns, strict=True):
            flags = np.concatenate([np.zeros(lead, bool), self._watch.matches(pattern.path, entering)])
            packed = np.packbits(flags, bitorder="little")
            words[first_word:].view(np.uint8)[: len(packed)] |= packed
