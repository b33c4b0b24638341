"""Checking that clicks can be put in one order."""

from collections.abc import Callable

from clickmine.ingest.faults import BAD_VALUE, MISSING_FIELD, Fault
from clickmine.ingest.mapper import Mapped
from clickmine.ingest.times import SERIAL_DATES, are_only_dates
from clickmine.model.errors import ClickmineError
from clickmine.model.sessions import NO_TIME
from clickmine.native.jit import Array

_AS_MILLISECONDS = 1000  # as a small number is read


class Timing:
    """The first batch of clicks decides whether there are times. Clicks of the other sort become faults."""

    def __init__(self, on_note: Callable[[str], None]) -> None:
        self._on_note = on_note
        self._timed: bool | None = None
        self._looked = False

    def checked(self, mapped: Mapped, name: str, field: str) -> Mapped:
        if (batch := mapped.clicks or mapped.sessions) and not self._looked:
            self._looked = True
            self._look_at(batch.times[batch.times != NO_TIME], name, field)
        if not (clicks := mapped.clicks):
            return mapped
        if self._timed is None:
            self._timed = bool((clicks.times != NO_TIME).any())
        alike = (clicks.times != NO_TIME) == self._timed
        if alike.all():
            return mapped
        detail = f'no time in field "{field}"' if self._timed else "a time, where earlier clicks have none"
        fault = Fault(MISSING_FIELD if self._timed else BAD_VALUE, detail)
        mapped.faults.update(dict.fromkeys(mapped.click_rows[~alike].tolist(), fault))
        return mapped._replace(clicks=clicks.take(alike.nonzero()[0]), click_rows=mapped.click_rows[alike])

    def _look_at(self, times: Array, name: str, field: str) -> None:
        first, last = (_AS_MILLISECONDS * day for day in SERIAL_DATES)
        if len(times) and first <= times.min() <= times.max() <= last:
            raise ClickmineError(
                f'{name}: "{field}" holds what look like a spreadsheet\'s day numbers; '
                "format the column as dates with times, and save it again"
            )
        if are_only_dates(times):
            self._on_note(
                f'warning: "{field}" holds only dates, which give no order within a day. The rows\' order stands in '
                "for it, and no session outlasts its day. If another column has the time of day, set --time DATE+TIME."
            )
