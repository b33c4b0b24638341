"""What a field mapping gives for each row: its fallbacks tried, and its parts joined."""

from collections.abc import Callable, Collection, Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from clickmine.ingest.faults import BAD_VALUE, MISSING_FIELD, ROUNDED_ADVICE, Fault
from clickmine.ingest.fields import RECORD_KEY, Path, is_field, parse_mapping
from clickmine.ingest.identity import identities
from clickmine.ingest.rows import Named, Rows, named
from clickmine.ingest.times import TimeReader, Times
from clickmine.model.columns import Ids
from clickmine.model.sessions import LONGEST_VALUE, NO_TIME
from clickmine.native.jit import Array

MAX_TEXT = 4096
_FALLBACK_MARK, _PART_MARK = "\x1e", "\x1f"
_NULLS = ("\\N", "NULL")  # as databases dump them
_ORDER_BITS = 11  # of each part but the first


class _Choice(NamedTuple):
    number: int  # among its part's fallbacks
    path: Path


class SessionIds(NamedTuple):
    ids: Ids  # empty where there is none
    had_placeholder: Array
    is_own: Array  # whether some part of it comes from a field that is not the user's


class Field:
    def __init__(self, setting: str, text: str, envelopes: tuple[Path, ...] = ((),)) -> None:
        """Each fallback is sought in each envelope in turn."""
        self.setting, self.text = setting, text
        self._parts = [
            [
                _Choice(number, envelope + path)
                for number, path in enumerate(part)
                for envelope in (envelopes if is_field(path) else ((),))
            ]
            for part in parse_mapping(text)
        ]
        self._what = "the record's key" if text == RECORD_KEY else f'field "{text}"'
        self._wrong = Fault(BAD_VALUE, f"{self._what} is neither UTF-8 text nor a number", setting)

    @property
    def paths(self) -> list[Path]:
        return [choice.path for part in self._parts for choice in part if is_field(choice.path)]

    def missing(self, rows: Rows) -> Fault:
        return self.empty if rows.has_header else Fault(MISSING_FIELD, f"no {self._what}", self.setting)

    @property
    def empty(self) -> Fault:
        return Fault(MISSING_FIELD, f"{self._what} is empty, so the row has no {self.setting}")

    def raw(self, rows: Rows, part: int = 0) -> list[Any]:
        first, *fallbacks = self._parts[part]
        values = rows.values(first.path)
        for choice in fallbacks:
            if not all(values):
                pairs = zip(values, rows.values(choice.path), strict=True)
                values = [other if value is None or value == "" else value for value, other in pairs]
        return values

    def named(self, rows: Rows, clean: Callable[[str], str] | None = None, needed: Array | None = None) -> Named:
        """The parts that are there, each from its first field that is. Rows that are not needed get any value."""
        needed = np.ones(rows.count, bool) if needed is None else needed
        parts = [self._named_part(rows, part, needed) for part in self._parts]
        return _joined([part.cleaned(clean) for part in parts] if clean else parts)

    def labels(self, rows: Rows) -> Named:
        """As `named`, but no value spoils its row: true and false are text, a list is none, and a long text is cut."""
        whole = _joined([self._named_part(rows, part, np.ones(rows.count, bool), True) for part in self._parts])
        return whole.cleaned(lambda name: "" if name in _NULLS else name[:LONGEST_VALUE].rstrip())

    def _named_part(self, rows: Rows, choices: list[_Choice], needed: Array, lenient: bool = False) -> Named:
        part = None
        for choice in choices:
            found, wrong = rows.named(choice.path)
            if not lenient:
                rows.blame(wrong[needed[wrong]], self._wrong)
            elif len(wrong):
                found = named([str(one).lower() if type(one) is bool else one for one in rows.values(choice.path)])[0]
            part = found if part is None else part.replaced(needed, found)
            if None not in part.names or not (needed := needed & part.where(lambda name: name is None)).any():
                break
        assert part is not None
        return part

    def fallbacks(self, rows: Rows) -> Iterator[Named]:
        """Each field after the first, of a mapping that joins none."""
        return (rows.named(choice.path).column for choice in self._parts[0][1:] if len(self._parts) == 1)

    def ids(self, rows: Rows, users: Collection[Path] = ()) -> SessionIds:
        """A later part, such as a visit's number, means nothing without the first."""
        first, *later = (self._id_part(rows, part, users) for part in self._parts)
        columns, is_own = [first.ids], first.is_own
        for part in later:
            counts = (first.ids.lengths > 0) & (part.ids.lengths > 0)
            columns += [_marks(_PART_MARK, counts), part.ids.only(counts)]
            is_own = is_own | counts & part.is_own
        return SessionIds(Ids.side_by_side(columns), first.had_placeholder, is_own)

    def _id_part(self, rows: Rows, choices: list[_Choice], users: Collection[Path]) -> SessionIds:
        lacking, had_placeholder, is_own = np.ones(rows.count, bool), *np.zeros((2, rows.count), bool)
        columns: list[Ids] = []
        for choice in choices:
            raw, wrong = rows.ids(choice.path)
            ids, placeholders, rounded = identities(raw)
            rows.blame(wrong[lacking[wrong]], self._wrong)
            rows.blame(rounded[lacking[rounded]], Fault(BAD_VALUE, f"{self._what} {ROUNDED_ADVICE}"))
            had_placeholder[placeholders], taken = True, lacking & (ids.lengths > 0)
            if choice.path not in users:
                is_own |= taken
            if not columns:
                columns.append(ids)
            elif taken.any():  # marked, since user 7 is not session 7
                columns += [_marks(_FALLBACK_MARK * choice.number, taken), ids.only(taken)]
            if not (lacking := lacking & ~taken).any():
                break
        return SessionIds(Ids.side_by_side(columns), had_placeholder, is_own)

    def each_id(self, rows: Rows) -> list[Ids]:
        """A column for each fallback, with all its values. One that can't be an id spoils no row, and is none."""
        faults, rows.faults, columns = rows.faults, {}, []
        for _, fallback in groupby(self._parts[0], attrgetter("number")):
            first = [choice._replace(number=0) for choice in fallback]
            parts = [self._id_part(rows, choices, ()).ids for choices in (first, *self._parts[1:])]
            usable = np.all([(part.lengths > 0) & (part.lengths <= MAX_TEXT) for part in parts], axis=0)
            usable[list(rows.faults)], rows.faults = False, {}
            marked = [piece for part in parts for piece in (_marks(_PART_MARK, usable), part.only(usable))]
            columns.append(Ids.side_by_side(marked[1:]))
        rows.faults = faults
        return columns

    def with_last_resorts(self, ids: Ids, others: list[Ids]) -> Ids:
        """Ids of this field, with other columns as further fallbacks."""
        for number, other in enumerate(others, self._parts[0][-1].number + 1):
            if (taken := (ids.lengths == 0) & (other.lengths > 0)).any():
                ids = Ids.side_by_side([ids, _marks(_FALLBACK_MARK * number, taken), other.only(taken)])
        return ids

    def times(self, rows: Rows, reader: TimeReader) -> Array:
        """NO_TIME where there is none. Parts are joined by a space, as a date and a time of day are."""
        if len(self._parts) > 1:
            found = reader.joined([self.raw(rows, part) for part in range(len(self._parts))])
        else:
            found = self._first_times(rows, reader)
        for row, wrong in found.faults.items():
            rows.faults.setdefault(row, Fault(BAD_VALUE, f"{self._what} {wrong}"))
        return found.column

    def _first_times(self, rows: Rows, reader: TimeReader) -> Times:
        first, *fallbacks = self._parts[0]
        times, faults = rows.times(first.path, reader)
        for choice in fallbacks:
            lacking = times == NO_TIME
            lacking[list(faults)] = False
            if not lacking.any():
                break
            other = rows.times(choice.path, reader)
            times = np.where(lacking, other.column, times)
            faults |= {row: wrong for row, wrong in other.faults.items() if lacking[row]}
        return Times(times, faults)

    def orders(self, rows: Rows) -> Array:
        """Up to three whole numbers as one, which sorts as they do in turn. One that is missing is 0."""
        orders = np.zeros(rows.count, np.int64)
        for place, choices in enumerate(self._parts):
            part = self._named_part(rows, choices, np.ones(rows.count, bool))
            most = (1 << (_ORDER_BITS if place else 63 - _ORDER_BITS * (len(self._parts) - 1))) - 1
            numbers = np.array([_whole_number(name, most) for name in part.names], np.int64).take(part.codes)
            rows.blame(np.flatnonzero(numbers < 0), Fault(BAD_VALUE, f"{self._what} is not a whole number", "order"))
            orders = orders << _ORDER_BITS | numbers
        return orders


def readable_id(spelt: str) -> str:
    """Its parts joined by colons, and without the marks of fallbacks."""
    return spelt.replace(_FALLBACK_MARK, "").replace(_PART_MARK, ":")


def _joined(parts: list[Named]) -> Named:
    whole, *others = parts
    for part in others:
        pairs, codes = np.unique(whole.codes * len(part.names) + part.codes, return_inverse=True)
        halves = (divmod(pair, len(part.names)) for pair in pairs.tolist())
        whole = Named([":".join(filter(None, (whole.names[a], part.names[b]))) or None for a, b in halves], codes)
    return whole


def _whole_number(text: str | None, most: int) -> int:
    """-1 if it is none."""
    digits = (text or "0").removesuffix(".0")
    return min(int(digits[:20]), most) if digits.isascii() and digits.isdigit() else -1


def _marks(mark: str, chosen: Array) -> Ids:
    return Ids(mark.encode() * int(np.count_nonzero(chosen)), chosen * len(mark))
