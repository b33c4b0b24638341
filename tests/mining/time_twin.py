"""A slow and obvious reading of what docs/patterns.md says of time windows. Times are milliseconds."""

from itertools import accumulate


def never_back(times):
    return list(accumulate(times, max))


def held(times, until, window):
    """The numbers of the sessions in a window."""
    return [number for number, time in enumerate(times) if until - window <= time < until]


def steps(times, window, step, now):
    """Each step's end and total, up to a time. Of empty steps in a row only the first counts, unless the total rose."""
    found, was_empty, before = [], True, 0
    near = {(time // step + ahead) * step for time in times for ahead in range(window // step + 4)}
    for until in sorted(one for one in near if one <= now):
        empty, total = not held(times, until, window), sum(time < until for time in times)
        if not (empty and was_empty) or total > before:
            found.append((until, total))
        was_empty, before = empty, total
    return found
