"""What docs/findings.md says that each count is, by brute force."""

from collections import Counter
from itertools import groupby, pairwise
from statistics import median

from tests.mining.twin import contains, steps_of


def visits(session, background=()):
    return [item for item, _ in groupby(item for item in session if item not in background)]


def _after_first(session, item):
    return session[session.index(item) + 1 :][:1]


def _before(session, goal):
    return session[: session.index(goal)] if goal in session else session


def recounted(row, window, first_number, background):
    """A finding's count and base count. `window` has each session's items and segments."""
    items, kind = row["items"], row["kind"]
    if kind == "episode":
        window = window[max(0, row["since_session"] - first_number) : row["until_session"] - first_number + 1]
    sessions = [one for one, segments in window if row["segment"].items() <= segments.items()]
    if kind == "episode" and "absent" in row:
        outcomes = [contains(one, steps_of(row), False) for one in sessions]
    elif kind == "episode" or row["segment"]:
        outcomes = [items[-1] in one for one in sessions if set(items[:-1]) <= set(one)]
    elif kind == "driver":
        outcomes = [row["goal"] in one for one in sessions if set(items) <= set(_before(one, row["goal"]))]
    elif kind == "path":
        outcomes = [_after_first(visits(one, background), items[0]) == items[1:] for one in sessions if items[0] in one]
    elif kind == "bundle" and len(items) == 2:
        rare, common = sorted(items, key=lambda item: sum(item in one for one in sessions))
        outcomes = [common in one for one in sessions if rare in one]
    elif kind == "bundle":
        outcomes = [len(set(items) & set(one)) > 1 for one in sessions if set(items) & set(one)]
    else:
        outcomes = [visits(one, background)[-1] == items[0] for one in sessions if items[0] in one]
    return sum(outcomes), len(outcomes)


def funnel_steps(items, sessions):
    return [
        {
            "count": sum(item in one for one in sessions),
            "in_order": sum(contains(one, [(step, False) for step in items[: place + 1]], False) for one in sessions),
        }
        | ({"from_previous": sum(item in one and items[place - 1] in one for one in sessions)} if place else {})
        for place, item in enumerate(items)
    ]


def median_seconds(items, timed_sessions):
    """To the last of the steps, from the one before."""
    gaps = []
    for session in timed_sessions:
        clicks = iter(session)
        times = [next((time for item, time in clicks if item == step), None) for step in items]
        gaps += [] if None in times else [times[-1] - times[-2]]
    return median(gaps)


def moves(sessions):
    """None stands for a session's start and end."""
    return Counter(pair for one in sessions for pair in pairwise([None, *visits(one), None]))
