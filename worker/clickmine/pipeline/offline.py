"""A file's sessions, by the same rules as a topic's. A click's own time is its arrival."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

import numpy as np

from clickmine.ingest.files.click_file import ClickFile
from clickmine.model.errors import ClickmineError
from clickmine.model.sessions import NO_TIME, Clicks, Sessions
from clickmine.pipeline.sessions.open_sessions import OpenSessions

if TYPE_CHECKING:
    from clickmine.ingest.files.database import ClickSorter


def in_time_order(file: ClickFile) -> Iterator[Sessions | Clicks]:
    """Whole sessions as they stand, then clicks by time. Without times, a click's arrival is its place."""
    with ExitStack() as stack:
        sorter: ClickSorter | None = None
        timed = False
        for mapped in file.batches():
            if mapped.sessions:
                yield mapped.sessions
            if not (clicks := mapped.clicks):
                continue
            if not sorter:
                from clickmine.ingest.files.database import click_sorter

                sorter = stack.enter_context(click_sorter())
                timed = clicks.times[0] != NO_TIME
            if not timed:
                clicks.times = np.arange(sorter.count, sorter.count + len(clicks))
            sorter.add(clicks)
        for clicks in sorter.batches() if sorter else ():
            if not timed:
                clicks.times = np.full(len(clicks), NO_TIME)
            yield clicks


def sessions_of(file: ClickFile) -> Iterator[Sessions]:
    for sessions in _sessions(file):
        yield sessions.without_repeats() if file.settings.collapse_repeats else sessions


def _sessions(file: ClickFile) -> Iterator[Sessions]:
    waiting: OpenSessions | None = None
    timed = True
    for batch in in_time_order(file):
        if isinstance(batch, Sessions):
            yield batch
            continue
        timed = batch.times[0] != NO_TIME
        if waiting is None:
            waiting = OpenSessions(file.settings.gap if timed else 1 << 60)
        waiting.add(batch)
        if timed and (closed := waiting.close_ended(int(batch.arrivals[-1]))):
            yield closed.sessions
    if waiting and (closed := waiting.close_oldest(len(waiting))):
        if not timed:
            closed.sessions.times[:] = NO_TIME
        yield closed.sessions


def between(sessions: Sessions, since: int | None, until: int | None) -> Sessions:
    """Those whose last click is at or after `since` and before `until`."""
    if since is None and until is None:
        return sessions
    if (sessions.times == NO_TIME).any():
        raise ClickmineError("--since and --until need times, and the file has sessions without; set --time")
    low, high = NO_TIME if since is None else since, -NO_TIME - 1 if until is None else until
    return sessions.take(np.flatnonzero((sessions.times >= low) & (sessions.times < high)))
