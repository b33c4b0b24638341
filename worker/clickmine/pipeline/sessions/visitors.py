"""Which session a stray click joins: one that has a user, and no session id."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clickmine.model.sessions import STRAY, USER_LABEL, Clicks


class _Click(NamedTuple):
    """They sort in an order that owes nothing to how the input was read."""

    arrival: int
    time: int
    is_stray: bool
    session: bytes
    key: str
    users: list[tuple[str, str]]  # each of its ids, with the label that tells their kinds apart
    row: int


@dataclass(slots=True, eq=False)
class _Run:
    """A session's arrivals so far, none more than the gap from the next."""

    row: int  # of its first click
    last_arrival: int
    first_time: int
    last_time: int

    def is_open_to(self, click: _Click, gap: int) -> bool:
        """By both clocks, or closing would only split the click off again."""
        return click.arrival - self.last_arrival <= gap and self.first_time - gap <= click.time <= self.last_time + gap

    def take_in(self, click: _Click) -> None:
        self.last_arrival = click.arrival
        self.first_time, self.last_time = min(self.first_time, click.time), max(self.last_time, click.time)


def _listed(clicks: Clicks, are_strays: bool) -> list[_Click]:
    ids = {name: clicks.labels[name].values().tolist() for name in sorted(clicks.labels) if name.startswith(USER_LABEL)}
    if not are_strays:  # one that has joined a session shows no other the way
        joined = clicks.labels[STRAY].values() != ""
        ids = {kind: np.where(joined, "", np.array(values, object)).tolist() for kind, values in ids.items()}
    columns = clicks.arrivals.tolist(), clicks.times.tolist(), clicks.sessions.encoded(), clicks.keys.values().tolist()
    return [
        _Click(arrival, time, are_strays, session, key, [(kind, ids[kind][row]) for kind in ids if ids[kind][row]], row)
        for row, (arrival, time, session, key) in enumerate(zip(*columns, strict=True))
    ]


def homes_of(strays: Clicks, others: Clicks, gap: int) -> dict[int, int]:
    """By a stray's row: that of a click of the session, open at its arrival, in which its user was last seen.

    `others` are all the clicks of the sessions in which the strays' users occur.
    """
    homes: dict[int, int] = {}
    runs: dict[tuple[str, bytes], _Run] = {}  # by key and session id
    seen: dict[tuple[str, tuple[str, str]], dict[_Run, None]] = {}  # by key and user, the latest last
    for click in sorted(_listed(strays, True) + _listed(others, False)):
        if click.is_stray:
            choices = (run for user in click.users for run in reversed(seen.get((click.key, user), {})))
            if run := next((run for run in choices if run.is_open_to(click, gap)), None):
                run.take_in(click)
                homes[click.row] = run.row
            continue
        run = runs.get((click.key, click.session))
        if not run or click.arrival - run.last_arrival > gap:
            run = runs[click.key, click.session] = _Run(click.row, click.arrival, click.time, click.time)
        run.take_in(click)
        for user in click.users:
            own = seen.setdefault((click.key, user), {})
            own[run] = own.pop(run, None)
    return homes
