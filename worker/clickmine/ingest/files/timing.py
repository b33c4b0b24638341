"""Checking that a file's clicks can be put in one order."""

from clickmine.ingest.mapper import Mapped
from clickmine.ingest.values import MISSING_FIELD, Fault
from clickmine.model.errors import ClickmineError
from clickmine.model.sessions import NO_TIME, Clicks

_SERIAL_DATES = range(32_874_000, 73_051_001)  # the years 1990 to 2099, as a spreadsheet's day numbers are read


class Timing:
    """The first batch of clicks decides whether the file has times. Clicks of the other sort become faults."""

    def __init__(self, name: str, field: str) -> None:
        self._name, self._field = name, field
        self._timed: bool | None = None

    def checked(self, mapped: Mapped) -> Mapped:
        if not (clicks := mapped.clicks):
            return mapped
        if self._timed is None:
            self._timed = self._has_times(clicks)
        alike = (clicks.times != NO_TIME) == self._timed
        if alike.all():
            return mapped
        detail = f'no field "{self._field}"' if self._timed else "a time, where earlier clicks have none"
        mapped.faults.update(dict.fromkeys(mapped.click_rows[~alike].tolist(), Fault(MISSING_FIELD, detail)))
        return mapped._replace(clicks=clicks.take(alike.nonzero()[0]), click_rows=mapped.click_rows[alike])

    def _has_times(self, clicks: Clicks) -> bool:
        times = clicks.times[clicks.times != NO_TIME]
        if len(times) and int(times.min()) in _SERIAL_DATES and int(times.max()) in _SERIAL_DATES:
            raise ClickmineError(
                f'{self._name}: "{self._field}" holds what look like a spreadsheet\'s day numbers; '
                "format the column as dates with times, and save it again"
            )
        return bool(len(times))
