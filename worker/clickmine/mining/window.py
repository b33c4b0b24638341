"""A key's sessions, as flat arrays of item ids."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clickmine.mining.segment_column import SegmentColumn
from clickmine.mining.vocabulary import Vocabulary
from clickmine.model.sessions import NO_PAUSE, NO_TIME, Segments
from clickmine.model.window_rules import FOREVER, MILLISECOND, Extent, multiple_after
from clickmine.native.jit import Array, device, unsigned, with_room


class Span(NamedTuple):
    """The sessions from one number up to, but without, another."""

    first: int
    end: int

    @property
    def sessions(self) -> int:
        return self.end - self.first

    def counted_from(self, origin: int) -> Span:
        return Span(self.first - origin, self.end - origin)


class HeldSessions(NamedTuple):
    """A window's arrays, as kernels get them."""

    clicks: Array
    starts: Array
    base: int  # the number of the first session


@device
def start_of(held: HeldSessions, number: int) -> int:
    """The index of a session's first click, which is where the session before it ends."""
    return held.starts[unsigned(number - held.base)]


class SessionColumns(NamedTuple):
    """Sessions laid end to end."""

    names: list[str]
    items: Array  # indexes into names
    lengths: Array
    times: Array
    segments: Segments
    pauses: Array | None


class Window:
    """Sessions by number: some that have left, the window itself, then those that wait to enter it."""

    def __init__(self, size: int, duration: int = FOREVER) -> None:
        self.size, self.duration = size, duration
        self.also_keeps: Sequence[Extent] = ()  # for the sake of earlier settings
        self.vocabulary = Vocabulary()
        self.first = 0  # number of the window's oldest session
        self.total = 0  # sessions that ever entered
        self.end = 0  # sessions that ever entered, or wait to
        self.base = 0  # number of the oldest session held
        self.clicks = np.zeros(0, np.uint32)
        self.starts = np.zeros(1, np.int64)
        self.pauses = np.zeros(0, np.int32)  # beside `clicks`; empty until some session has them
        self.segments: dict[str, SegmentColumn] = {}
        self._times = np.zeros(0, np.int64)  # they never go back
        self.newest_time = NO_TIME  # of all sessions, also those that wait
        self.entered_time = NO_TIME  # of the last that entered
        self.reached = NO_TIME  # the time of its last step, or to which it has aged; no new session is earlier

    def move_to(self, total: int, reached: int = NO_TIME) -> None:
        """Let sessions enter, and time pass."""
        if total > self.total:
            self.entered_time = self.time_of(total - 1)
        self.total, self.reached = total, max(self.reached, reached)
        self.first = self.first_within(Extent(self.size, self.duration), self.until)
        for column in self.segments.values():
            column.limit(*self.span.counted_from(self.base))

    @property
    def until(self) -> int:
        """The window's sessions are all before this time."""
        if self.entered_time == NO_TIME:
            return self.reached
        return max(self.reached, multiple_after(self.entered_time, MILLISECOND))

    def first_within(self, extent: Extent, until: int) -> int:
        first = max(self.base, self.total - extent.sessions)
        if extent.duration == FOREVER or until == NO_TIME:
            return first
        return max(first, min(self.total, self.first_since(until - extent.duration)))

    def first_since(self, moment: int) -> int:
        """The number of the first session held whose time is not before a moment, or `end`."""
        return self.base + int(self._times[: self.end - self.base].searchsorted(moment))

    @property
    def is_cut(self) -> bool:
        """Whether a session has left that is not too old."""
        return self.duration < FOREVER and self.first_since(self.until - self.duration) < self.first

    @property
    def kept(self) -> Span:
        """The sessions that must not be lost. One of those that were cut stays, to tell of it."""
        earlier = (self.first_within(extent, self.until) for extent in self.also_keeps)
        return Span(min([self.first - self.is_cut, *earlier]), self.end)

    @property
    def span(self) -> Span:
        return Span(self.first, self.total)

    def crowded_segments(self) -> list[str]:
        span = self.span.counted_from(self.base)
        return sorted(name for name, column in self.segments.items() if column.is_crowded(*span))

    @property
    def held(self) -> HeldSessions:
        return HeldSessions(self.clicks, self.starts, self.base)

    @property
    def nbytes(self) -> int:
        segments = sum(column.codes.nbytes for column in self.segments.values())
        return self.clicks.nbytes + self.starts.nbytes + self.pauses.nbytes + self._times.nbytes + segments

    def _start_of(self, number: int) -> int:
        return int(self.starts[number - self.base])

    def click_count(self, span: Span) -> int:
        return self._start_of(span.end) - self._start_of(span.first)

    def items_of(self, number: int) -> list[str]:
        ids = self.clicks[self._start_of(number) : self._start_of(number + 1)]
        return list(map(self.vocabulary.names.__getitem__, ids.tolist()))

    def time_of(self, number: int) -> int:
        return int(self._times[number - self.base])

    def times_of(self, span: Span) -> Array:
        return self._times[span.first - self.base : span.end - self.base]

    def reserve(self, sessions: int, clicks: int) -> None:
        """Room for so many and a few more, since growing needs it twice over for a moment."""
        self.clicks = with_room(self.clicks, clicks * 17 // 16)
        self.starts = with_room(self.starts, sessions * 17 // 16 + 1)
        self._times = with_room(self._times, sessions * 17 // 16)

    def append(
        self,
        ids: Array,
        lengths: Array,
        times: Array | int = NO_TIME,
        segments: Segments | None = None,
        pauses: Array | None = None,
    ) -> None:
        """Queue non-empty sessions. One whose time is before the newest so far gets that time."""
        if not len(lengths):
            return
        held, used = self.end - self.base, self._start_of(self.end)
        filled = held + len(lengths)
        self.clicks = with_room(self.clicks, used + len(ids))
        self.starts = with_room(self.starts, filled + 1)
        self._times = with_room(self._times, filled)
        self.clicks[used : used + len(ids)] = ids
        self.starts[held + 1 : filled + 1] = lengths.cumsum() + used
        np.maximum(times, max(self.newest_time, self.reached), out=(ended := self._times[held:filled]))
        self.newest_time = int(np.maximum.accumulate(ended, out=ended)[-1])
        if pauses is not None or len(self.pauses):
            self.pauses = with_room(
                self.pauses if len(self.pauses) else np.full(used, NO_PAUSE, np.int32), len(self.clicks)
            )
            self.pauses[used : used + len(ids)] = NO_PAUSE if pauses is None else pauses
        for name in sorted((segments := segments or {}).keys() - self.segments.keys()):
            self.segments[name] = SegmentColumn()
        for name, column in self.segments.items():
            column.write(held, filled, segments.get(name))
        self.end += len(lengths)

    def renumber(self, end: int, earlier_time: int = NO_TIME) -> None:
        """Count the sessions held as the last of `end`. None has entered, but one of an earlier time had."""
        self.entered_time, self.newest_time = earlier_time, max(self.newest_time, earlier_time)
        self.base = self.first = self.total = end - (self.end - self.base)
        self.end = end

    def forget_before(self, number: int) -> None:
        """Free older sessions and their items' ids, once they take a third of the room."""
        number = min(number, self.kept.first)
        gone, used = self._start_of(number), self._start_of(self.end)
        if 3 * gone <= used:
            return
        kept = slice(number - self.base, self.end - self.base)
        self.clicks = self.clicks[gone:used].copy()
        self.pauses = self.pauses[gone:used].copy()
        for column in self.segments.values():
            column.keep_only(kept)
        self.starts = self.starts[kept.start : kept.stop + 1] - gone
        self._times = self._times[kept].copy()
        self.base = number
        if self.vocabulary.overgrown:
            self.vocabulary.keep_only(self.clicks)

    def columns(self, span: Span | None = None) -> SessionColumns:
        """Of the window and the sessions that wait, unless a span is given."""
        first, end = (span or Span(self.first, self.end)).counted_from(self.base)
        starts = self.starts[first : end + 1]
        clicks = self.clicks[starts[0] : starts[-1]]
        segments = {name: one.texts(first, end) for name, one in self.segments.items() if one.codes[first:end].any()}
        pauses = self.pauses[starts[0] : starts[-1]] if len(self.pauses) else None
        return SessionColumns(self.vocabulary.names, clicks, np.diff(starts), self._times[first:end], segments, pauses)
