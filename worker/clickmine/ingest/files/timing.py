"""Checking that clicks can be put in one order."""

from collections.abc import Callable

import numpy as np

from clickmine.ingest.faults import BAD_VALUE, MISSING_FIELD, Fault
from clickmine.ingest.mapper import Mapped
from clickmine.ingest.times import SERIAL_DATES, are_only_dates
from clickmine.model.columns import numbered
from clickmine.model.errors import ClickmineError
from clickmine.model.sessions import NO_TIME, Clicks
from clickmine.native.jit import Array

_AS_MILLISECONDS = 1000  # as a small number is read
_YEAR_1973, _YEAR_2000, _YEAR_9000 = 10**14, 946 * 10**12, 222 * 10**15
_LOOKED_AT = 5000


def _doubt_about_ties(clicks: Clicks) -> str:
    """The rest of a sentence about the time, if the rows' order settles much and may be wrong."""
    first = clicks.take(np.flatnonzero(clicks.times[:_LOOKED_AT] != NO_TIME))
    order = np.argsort(sessions := numbered(first.sessions.encoded())[1], kind="stable")
    steps = np.diff(first.times[order])[np.diff(sessions[order]) == 0]
    if first.orders.any() or (steps > 0).any() or steps.all():
        return ""
    if steps.any():
        return (
            "falls from row to row, and clicks of one time keep the rows' order, which may be backwards. "
            "Sort the rows oldest first, or set --order to a column that counts the clicks."
        )
    return (
        "never changes within a session, so the rows' order stands in for it. "
        "Set --time to each click's own time, or --order to a column that counts the clicks."
    )


class Timing:
    """The first batch of clicks decides whether there are times. Clicks of the other sort become faults."""

    def __init__(self, on_note: Callable[[str], None]) -> None:
        self._on_note = on_note
        self._timed: bool | None = None
        self._looked = self._has_dates = False

    def checked(self, mapped: Mapped, name: str, field: str) -> Mapped:
        if (batch := mapped.clicks or mapped.sessions) and not self._looked:
            self._looked = True
            self._look_at(batch.times[batch.times != NO_TIME], mapped.clicks, name, field)
        if self._has_dates:
            for times in [one.times for one in (mapped.clicks, mapped.sessions) if one]:
                times[(times < _YEAR_1973) | (times > _YEAR_9000)] = NO_TIME  # as 0, 1900-01-01 and 9999-12-31
        if not (clicks := mapped.clicks):
            return mapped
        if self._timed is None:
            self._timed = bool((clicks.times != NO_TIME).any())
        alike = (clicks.times != NO_TIME) == self._timed
        if alike.all():
            return mapped
        fault = (
            Fault(MISSING_FIELD, f'no time in field "{field}", or a placeholder for one')
            if self._timed
            else Fault(BAD_VALUE, "a time, where earlier clicks have none")
        )
        mapped.faults.update(dict.fromkeys(mapped.click_rows[~alike].tolist(), fault))
        return mapped._replace(clicks=clicks.take(alike.nonzero()[0]), click_rows=mapped.click_rows[alike])

    def _look_at(self, times: Array, clicks: Clicks | None, name: str, field: str) -> None:
        if not len(times):
            return
        first, last = (_AS_MILLISECONDS * day for day in SERIAL_DATES)
        if first <= times.min() <= times.max() <= last:
            raise ClickmineError(
                f'{name}: "{field}" holds what look like a spreadsheet\'s day numbers; '
                "format the column as dates with times, and save it again"
            )
        self._has_dates = bool(np.median(times) >= _YEAR_2000)
        if are_only_dates(times):
            doubt = (
                "holds only dates, which give no order within a day. The rows' order stands in "
                "for it, and no session outlasts its day. If another column has the time of day, set --time DATE+TIME."
            )
        elif times.max() < _YEAR_1973:
            doubt = (
                "holds no dates, so it is read as milliseconds since 1970, and orders the clicks. "
                "If it is a duration or in another unit, convert it, or set --time none."
            )
        else:
            doubt = _doubt_about_ties(clicks) if clicks else ""
        if doubt:
            self._on_note(f'warning: "{field}" {doubt}')
