"""A file's sessions, by the same rules as a topic's. A click's own time is its arrival."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from clickmine.ingest.files.click_file import ClickFile
from clickmine.model.columns import Ids, Texts, lengths_of
from clickmine.model.sessions import (
    GIVEN_PAUSE,
    NO_PAUSE,
    NO_TIME,
    WHOLE_SESSION_MARK,
    Clicks,
    Sessions,
    whole_session_ids,
)
from clickmine.native.jit import Array
from clickmine.pipeline.sessions.open_sessions import Closed, OnJoin, OpenSessions
from clickmine.pipeline.sorting import ClickSorter

_NO_GAP = 1 << 60


def as_clicks(sessions: Sessions, prefix: str, first_number: int) -> Clicks:
    """Whole sessions, each under an id of its own. The ids sort as the sessions stand."""
    owners = np.repeat(np.arange(len(sessions)), sessions.lengths)
    numbers = range(first_number, first_number + len(sessions))
    ids = sessions.trace.ids if sessions.trace else whole_session_ids(numbers, prefix)
    keys, times, zeros = (
        Texts(sessions.keys.names, sessions.keys.codes[owners]),
        sessions.times[owners],
        np.zeros_like(owners),
    )
    labels = {name: values.take(owners) for name, values in sessions.segments.items()}
    pauses, codes = np.unique(zeros + NO_PAUSE if sessions.pauses is None else sessions.pauses, return_inverse=True)
    labels[GIVEN_PAUSE] = Texts(list(map(str, pauses.tolist())), codes)
    return Clicks(keys, ids.take(owners), sessions.items, times, times, zeros, zeros, labels)


def in_time_order(file: ClickFile, prefix: str = WHOLE_SESSION_MARK) -> Iterator[Sessions | Clicks]:
    """What has no time as it stands, then the rest as clicks by time. An untimed click's arrival is its place."""
    with ExitStack() as stack:
        sorter, timed_sessions, untimed_clicks = ClickSorter(stack), 0, 0
        for mapped in file.batches():
            if sessions := mapped.sessions:
                timed = sessions.times != NO_TIME
                if not timed.all():
                    yield sessions.take(np.flatnonzero(~timed)) if timed.any() else sessions
                if timed.any():
                    sorter.add(as_clicks(sessions.take(np.flatnonzero(timed)), prefix, timed_sessions))
                    timed_sessions += len(sessions)
            if (clicks := mapped.clicks) and clicks.times[0] == NO_TIME:
                clicks.arrivals = np.arange(untimed_clicks, untimed_clicks := untimed_clicks + len(clicks))
                yield clicks
            elif clicks:
                sorter.add(clicks)
        yield from sorter.by_time()


def with_visitors_joined(file: ClickFile, prefix: str) -> Iterator[Sessions | Clicks]:
    """As `in_time_order`, but a click that joins its user's session has that session's id. That takes a pass more."""
    homes: dict[int, bytes] = {}  # by a click's place among the timed

    def note(serials: Array, sessions: Ids) -> None:
        homes.update(zip(serials.tolist(), sessions.encoded(), strict=True))

    if "user" in file.settings.mappings:
        deque(_sessions(replace(file, on_note=lambda _: None), note), maxlen=0)
    first = 0
    for batch in in_time_order(file, prefix):
        if homes and isinstance(batch, Clicks) and batch.times[0] != NO_TIME:
            ids = [homes.get(serial, own) for serial, own in enumerate(batch.sessions.encoded(), first)]
            batch.sessions, first = Ids(b"".join(ids), lengths_of(ids)), first + len(batch)
        yield batch


def sessions_of(file: ClickFile, traced: bool = False) -> Iterator[Sessions]:
    for sessions in filter(None, _sessions(file, traced=traced)):
        yield sessions.without_repeats() if file.settings.collapse_repeats else sessions


def _sessions(file: ClickFile, on_join: OnJoin | None = None, traced: bool = False) -> Iterator[Sessions]:
    with ExitStack() as stack:
        timed, untimed = OpenSessions(file.settings.gap, on_join), ClickSorter(stack)
        timed.traces = traced
        for batch in in_time_order(file):
            if isinstance(batch, Sessions):
                yield batch
            elif batch.times[0] == NO_TIME:
                untimed.add(batch)
            else:
                timed.add(batch)
                if closed := timed.close_ended(int(batch.arrivals[-1])):
                    yield closed.sessions
        if closed := timed.close_oldest(len(timed)):
            yield closed.sessions
        for sessions, *_ in filter(None, _closed_without_times(untimed, traced)):
            sessions.times[:], sessions.pauses = NO_TIME, None
            yield sessions


def _closed_without_times(sorter: ClickSorter, traced: bool) -> Iterator[Closed | None]:
    waiting = OpenSessions(_NO_GAP)
    waiting.traces = traced
    for batch, complete_before in sorter.by_session():
        waiting.add(batch)
        if complete_before:
            yield waiting.close_ended(complete_before + _NO_GAP)
    yield waiting.close_oldest(len(waiting))
