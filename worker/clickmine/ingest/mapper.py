"""Rows of raw values to clicks and sessions, whatever the rows came from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, compress
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np

from clickmine.ingest.batches import MAX_SESSION_CLICKS, NO_TIME, Clicks, Column, Sessions, Texts, numbered
from clickmine.ingest.fields import RECORD_KEY, Mapping, Path, is_field, parse_mapping
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.shaping import Shaper, path_of, without_url_details
from clickmine.ingest.times import TimeReader

DEFAULT_KEY = "all"
MAX_TEXT = 4096
CAUSES = ("undecodable", "missing_field", "bad_value", "too_large", "too_many_keys")
UNDECODABLE, MISSING_FIELD, BAD_VALUE, TOO_LARGE, TOO_MANY_KEYS = CAUSES

Text = str | None


class Fault(NamedTuple):
    """Why a row can't be read. It never quotes the row's values, so it is fit for a log."""

    cause: str
    detail: str
    setting: str = ""


@dataclass
class Rows:
    """Raw values by column."""

    count: int
    column: Callable[[Path], list[Any]]
    faults: dict[int, Fault] = field(default_factory=dict)


class Mapped(NamedTuple):
    clicks: Clicks | None  # with their own times as arrivals
    click_rows: Column
    sessions: Sessions | None
    session_rows: Column
    faults: dict[int, Fault]
    dropped: int  # clicks that the shaping rules left out


_NO_ROWS = np.zeros(0, np.int64)


def _text(value: object) -> Text:
    """7, 7.0 and "7" are one value."""
    if value is None or isinstance(value, str):
        return value or None
    if isinstance(value, bytes):
        return value.decode() or None
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal | UUID):
        raise ValueError
    if isinstance(value, float | Decimal) and value % 1 == 0:
        return str(int(value))
    return str(value) if value == value else None


def _spread(values: list[Any], codes: Column) -> list[Any]:
    return list(map(values.__getitem__, codes.tolist()))


class Mapper:
    def __init__(self, settings: InputSettings) -> None:
        self._settings = settings
        names = ["key", "session", "item", "time", *["page"] * bool(settings.page)]
        # Events with an item field of their own may use `items` for something else, such as a cart.
        if "items" in settings.model_fields_set or settings.item == "item":
            names.append("items")
        self._mappings: dict[str, Mapping] = {name: parse_mapping(getattr(settings, name)) for name in names}
        self._shaper, self._times = Shaper(settings), TimeReader(settings.time_format)

    def fields(self, settings: Iterable[str] | None = None) -> list[Path]:
        mappings = self._mappings.values() if settings is None else [self._mappings[name] for name in settings]
        return [path for mapping in mappings for part in mapping for path in part if is_field(path)]

    def map(self, rows: Rows) -> Mapped:
        """Every row ends as a click, a session, a fault, or a count among the dropped."""
        keys = self._keys(rows)
        times, wrong_times = self._times.column(self._raw(rows, "time"))
        for row, wrong in wrong_times.items():
            rows.faults.setdefault(row, Fault(BAD_VALUE, f'field "{self._settings.time}" {wrong}'))
        items = self._items(rows)
        whole = self._raw(rows, "items") if "items" in self._mappings and None in items else []
        session_rows = [row for row, value in enumerate(whole) if value is not None and items[row] is None]
        sessions = self._sessions(rows, session_rows, whole, keys, times)
        clicks = self._clicks(rows, session_rows, items, keys, times)
        return Mapped(*clicks[:2], *sessions[:2], rows.faults, clicks[2] + sessions[2])

    def map_lists(self, sessions: list[list[str]], named: Callable[[list[str]], list[str]]) -> Mapped:
        """Map rows that are nothing but their items."""
        count, key = len(sessions), self._settings.key
        rows = Rows(count, lambda path: [])
        keys = Texts([key[1:] if key.startswith("=") else DEFAULT_KEY], np.zeros(count, np.int64))
        lengths = np.fromiter(map(len, sessions), np.int64, count)
        names, codes = numbered(chain.from_iterable(sessions))
        items: list[Text] = list(named(names))
        found = self._whole(rows, np.arange(count), lengths, (items, codes), keys, np.full(count, NO_TIME))
        return Mapped(None, _NO_ROWS, *found[:2], rows.faults, found[2])

    def _raw(self, rows: Rows, setting: str) -> list[Any]:
        first, *fallbacks = self._mappings[setting][0]
        values = rows.column(first)
        for path in fallbacks:
            if None in values or "" in values:
                pairs = zip(values, rows.column(path), strict=True)
                values = [other if value is None or value == "" else value for value, other in pairs]
        return values

    def _texts(self, values: list[Any], setting: str, faults: dict[int, Fault]) -> list[Text]:
        kinds = set(map(type, values))
        if kinds <= {str, type(None)} and "" not in values:
            return values
        if kinds == {int}:
            return list(map(str, values))
        texts: list[Text] = []
        for row, value in enumerate(values):
            try:
                texts.append(_text(value))
            except (ValueError, ArithmeticError):
                texts.append(None)
                name = getattr(self._settings, setting)
                what = "the record's key" if name == RECORD_KEY else f'field "{name}"'
                faults.setdefault(row, Fault(BAD_VALUE, f"{what} is neither UTF-8 text nor a number", setting))
        return texts

    def _joined(self, rows: Rows, setting: str, clean: Callable[[str], str] | None = None) -> list[Text]:
        """A mapping's text for each row: the parts that are there, each from its first field that is."""
        is_id = setting == "session"
        parts = []
        for first, *fallbacks in self._mappings[setting]:
            texts = self._texts(rows.column(first), setting, rows.faults)
            for number, path in enumerate(fallbacks, 1):
                if None in texts:
                    # User 7 is not session 7.
                    mark = "\x1e" * number * is_id
                    needed = [
                        value if text is None else None for text, value in zip(texts, rows.column(path), strict=True)
                    ]
                    others = self._texts(needed, setting, rows.faults)
                    texts = [text or (other and mark + other) for text, other in zip(texts, others, strict=True)]
            if clean:
                different, codes = numbered(texts)
                texts = _spread([text and (clean(text) or None) for text in different], codes)
            parts.append(texts)
        if len(parts) == 1:
            return parts[0]
        if is_id:  # a later part, such as a visit's number, means nothing without the first
            return [row[0] and "\x1f".join(filter(None, row)) for row in zip(*parts, strict=True)]
        return [":".join(filter(None, row)) or None for row in zip(*parts, strict=True)]

    def _keys(self, rows: Rows) -> Texts:
        if self._settings.key == RECORD_KEY:  # few differ, so only those are decoded
            different, codes = numbered(rows.column(self._mappings["key"][0][0]))
            faults: dict[int, Fault] = {}
            names = self._texts(different, "key", faults)
        else:
            (names, codes), faults = numbered(self._joined(rows, "key")), {}
        self._blame(rows, codes, faults | self._overlong(names, "key"))
        return self._merged([name or DEFAULT_KEY for name in names], codes)

    def _items(self, rows: Rows) -> list[Text]:
        paths_only, page_events = self._settings.paths_only, self._settings.page_events
        items = self._joined(rows, "item", without_url_details if paths_only else None)
        if "page" not in self._mappings:
            return items
        pages = self._joined(rows, "page", path_of if paths_only else None)
        return [page if page and item in page_events else item for item, page in zip(items, pages, strict=True)]

    @staticmethod
    def _overlong(names: list[Text], what: str) -> dict[int, Fault]:
        if max(map(len, filter(None, names)), default=0) <= MAX_TEXT:
            return {}
        fault = Fault(TOO_LARGE, f"the {what} is longer than {MAX_TEXT:,} characters")
        return {number: fault for number, name in enumerate(names) if name and len(name) > MAX_TEXT}

    @staticmethod
    def _blame(rows: Rows, codes: Column, faults: dict[int, Fault], owners: Column | None = None) -> None:
        """Charge the faults of some values to the rows that hold them."""
        for at in np.flatnonzero(np.isin(codes, list(faults))).tolist() if faults else ():
            rows.faults.setdefault(at if owners is None else int(owners[at]), faults[codes[at]])

    @staticmethod
    def _merged(names: list[str], codes: Column) -> Texts:
        different, merged = numbered(names)
        return Texts(different, codes if len(different) == len(names) else merged[codes])

    def _shaped(self, names: list[Text], codes: Column) -> tuple[Texts, Column]:
        """The items after shaping, and which of them are kept."""
        if self._shaper.active:
            names = [self._shaper.shape(name) if name and len(name) <= MAX_TEXT else None for name in names]
        kept = np.array([name is not None for name in names], bool)[codes]
        return self._merged([name or "" for name in names], codes), kept

    def _clicks(
        self, rows: Rows, session_rows: list[int], items: list[Text], keys: Texts, times: Column
    ) -> tuple[Clicks | None, Column, int]:
        if len(session_rows) == rows.count:
            return None, _NO_ROWS, 0
        ids = self._joined(rows, "session")
        names, codes = numbered(items)
        shaped, kept = self._shaped(names, codes)
        self._blame(rows, codes, self._overlong(names, "item"))
        is_click = np.ones(rows.count, bool)
        is_click[session_rows] = False
        # A click that the rules drop needs no session.
        for setting, values, concerned in (("item", items, is_click), ("session", ids, is_click & kept)):
            if not all(values):
                fault = Fault(MISSING_FIELD, f'no field "{getattr(self._settings, setting)}"', setting)
                for row in compress(range(rows.count), concerned.tolist()):
                    if values[row] is None:
                        rows.faults.setdefault(row, fault)
        for row, fault in self._overlong(ids, "session id").items():
            rows.faults.setdefault(row, fault)
        is_click[list(rows.faults)] = False
        good = np.flatnonzero(is_click & kept)
        clicks = Clicks(keys, ids, shaped, times, times, np.zeros(rows.count, np.int64))  # type: ignore[arg-type]
        whole = len(good) == rows.count
        return (clicks if whole else clicks.take(good)) or None, good, int(is_click.sum()) - len(good)

    def _sessions(
        self, rows: Rows, session_rows: list[int], whole: list[Any], keys: Texts, times: Column
    ) -> tuple[Sessions | None, Column, int]:
        if not session_rows:
            return None, _NO_ROWS, 0
        for row in session_rows:
            if type(whole[row]) is not list:
                rows.faults.setdefault(row, Fault(BAD_VALUE, f'field "{self._settings.items}" is not a list', "items"))
        lists = [whole[row] for row in session_rows if row not in rows.faults]
        chosen = np.array([row for row in session_rows if row not in rows.faults], np.int64)
        lengths = np.fromiter(map(len, lists), np.int64, len(lists))
        items = numbered(self._texts(list(chain.from_iterable(lists)), "items", {}))
        return self._whole(rows, chosen, lengths, items, keys, times)

    def _whole(
        self, rows: Rows, chosen: Column, lengths: Column, items: tuple[list[Text], Column], keys: Texts, times: Column
    ) -> tuple[Sessions | None, Column, int]:
        names, codes = items
        owners = np.repeat(chosen, lengths)
        for row in chosen[lengths > MAX_SESSION_CLICKS].tolist():
            rows.faults.setdefault(row, Fault(TOO_LARGE, f"a session has over {MAX_SESSION_CLICKS:,} clicks"))
        faults = self._overlong(names, "item")
        if None in names:
            detail = f'an entry of "{self._settings.items}" is empty, or neither text nor a number'
            faults[names.index(None)] = Fault(BAD_VALUE, detail)
        self._blame(rows, codes, faults, owners)
        if self._settings.paths_only:
            names = [name and (without_url_details(name) or None) for name in names]
        shaped, kept = self._shaped(names, codes)
        readable = ~np.isin(owners, list(rows.faults))
        dropped = int((readable & ~kept).sum())
        kept &= readable
        lengths = np.bincount(owners[kept], minlength=rows.count)
        good = np.flatnonzero(lengths)
        sessions = Sessions(keys.take(good), lengths[good], shaped.take(np.flatnonzero(kept)), times[good])
        return sessions or None, good, dropped
