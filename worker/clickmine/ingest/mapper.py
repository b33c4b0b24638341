"""Rows of raw values to clicks and sessions, whatever the rows came from."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from clickmine.ingest.fields import Path, is_field
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.shaping import Shaper, path_of, without_url_details
from clickmine.ingest.times import TimeReader
from clickmine.ingest.values import BAD_VALUE, MAX_TEXT, TOO_LARGE, Fault, Field, Named, Rows, Text, named
from clickmine.model.columns import Texts, lengths_of, numbered
from clickmine.model.sessions import DEFAULT_KEY, MAX_SESSION_CLICKS, NO_TIME, Clicks, Sessions
from clickmine.native.jit import Array

Batch = TypeVar("Batch", Clicks, Sessions)


class Mapped(NamedTuple):
    clicks: Clicks | None  # with their own times as arrivals
    click_rows: Array
    sessions: Sessions | None
    session_rows: Array
    faults: dict[int, Fault]
    dropped: int  # clicks that the shaping rules left out


class _Part(NamedTuple, Generic[Batch]):
    """The clicks, or the whole sessions, among some rows."""

    batch: Batch | None
    rows: Array
    dropped: int


_NO_ROWS = np.zeros(0, np.int64)
_NOTHING: _Part[Any] = _Part(None, _NO_ROWS, 0)


def _mapped(rows: Rows, clicks: _Part[Clicks], sessions: _Part[Sessions]) -> Mapped:
    dropped = clicks.dropped + sessions.dropped
    return Mapped(clicks.batch, clicks.rows, sessions.batch, sessions.rows, rows.faults, dropped)


def _too_long(what: str) -> Fault:
    return Fault(TOO_LARGE, f"the {what} is longer than {MAX_TEXT:,} characters")


def _overlong(column: Named) -> Array:
    """The places of the values that are."""
    if max(map(len, filter(None, column.names)), default=0) <= MAX_TEXT:
        return _NO_ROWS
    return np.flatnonzero(column.where(lambda name: name and len(name) > MAX_TEXT))


def _merged(names: list[str], codes: Array) -> Texts:
    if len(set(names)) == len(names):
        return Texts(names, codes)
    different, merged = numbered(names)
    return Texts(different, merged.take(codes))


def _kept(shaped: Texts) -> Array:
    return Named(list(shaped.names), shaped.codes).where(bool)


class Mapper:
    def __init__(self, settings: InputSettings) -> None:
        self._settings = settings
        names = ["key", "session", "item", "time", *["page"] * bool(settings.page)]
        # Events with an item field of their own may use `items` for something else, such as a cart.
        if "items" in settings.model_fields_set or settings.item == "item":
            names.append("items")
        self._fields = {name: Field(name, getattr(settings, name)) for name in names}
        self._shaper, self._times = Shaper(settings), TimeReader(settings.time_format)

    def fields(self, settings: Iterable[str] | None = None) -> list[Path]:
        chosen = self._fields.values() if settings is None else [self._fields[name] for name in settings]
        return [path for one in chosen for part in one.mapping for path in part if is_field(path)]

    def map(self, rows: Rows) -> Mapped:
        """Every row ends as a click, a session, a fault, or a count among the dropped."""
        found = self._fields["key"].named(rows)
        rows.blame(_overlong(found), _too_long("key"))
        keys = _merged([name or DEFAULT_KEY for name in found.names], found.codes)
        times, wrong_times = self._times.column(self._fields["time"].raw(rows))
        for row, wrong in wrong_times.items():
            rows.faults.setdefault(row, Fault(BAD_VALUE, f'field "{self._settings.time}" {wrong}'))
        items = self._items(rows)
        itemless = np.flatnonzero(items.where(lambda name: not name)) if None in items.names else _NO_ROWS
        whole = self._fields["items"].raw(rows) if "items" in self._fields and len(itemless) else []
        session_rows = [row for row in itemless.tolist() if whole[row] is not None] if whole else []
        sessions = self._sessions(rows, session_rows, whole, keys, times)
        if len(itemless) > len(session_rows):
            rows.blame(np.setdiff1d(itemless, session_rows), self._fields["item"].missing)
        clicks = self._clicks(rows, itemless, items, keys, times)
        return _mapped(rows, clicks, sessions)

    def map_lists(self, sessions: list[list[str]], renamed: Callable[[list[str]], list[str]]) -> Mapped:
        """Map rows that are nothing but their items."""
        count, key = len(sessions), self._settings.key
        rows = Rows(count, lambda path: [])
        keys = Texts([key[1:] if key.startswith("=") else DEFAULT_KEY], np.zeros(count, np.int64))
        names, codes = numbered(chain.from_iterable(sessions))
        items, lengths = Named(list(renamed(names)), codes), lengths_of(sessions)
        found = self._whole(rows, np.arange(count), lengths, items, keys, np.full(count, NO_TIME))
        return _mapped(rows, _NOTHING, found)

    def _items(self, rows: Rows) -> Named:
        paths_only = self._settings.paths_only
        items = self._fields["item"].named(rows, without_url_details if paths_only else None)
        if "page" not in self._fields:
            return items
        pages = self._fields["page"].named(rows, path_of if paths_only else None)
        return items.replaced(items.where(self._settings.page_events.__contains__) & pages.where(bool), pages)

    def _shaped(self, items: Named) -> Texts:
        """The items after shaping; empty where they are dropped."""
        names: list[Text] = items.names
        if self._shaper.active:
            names = [self._shaper.shape(name) if name and len(name) <= MAX_TEXT else None for name in names]
        return _merged([name or "" for name in names], items.codes)

    def _clicks(self, rows: Rows, itemless: Array, items: Named, keys: Texts, times: Array) -> _Part[Clicks]:
        if len(itemless) == rows.count:
            return _NOTHING
        ids = self._fields["session"].ids(rows)
        clicks = Clicks(keys, ids, self._shaped(items), times, times, np.zeros(rows.count, np.int64))
        rows.blame(_overlong(items), _too_long("item"))
        if ids.lengths.all() and ids.lengths.max() <= MAX_TEXT and all(clicks.items.names) and not rows.faults:
            return _Part(clicks, np.arange(rows.count), 0)
        kept = _kept(clicks.items)
        # A click that the rules drop needs no session.
        rows.blame(np.flatnonzero(kept & (ids.lengths == 0)), self._fields["session"].missing)
        rows.blame(np.flatnonzero(kept & (ids.lengths > MAX_TEXT)), _too_long("session id"))
        is_click = np.ones(rows.count, bool)
        is_click[itemless] = is_click[list(rows.faults)] = False
        good = np.flatnonzero(is_click & kept)
        return _Part(clicks.take(good) or None, good, int(np.count_nonzero(is_click)) - len(good))

    def _sessions(
        self, rows: Rows, session_rows: list[int], whole: list[Any], keys: Texts, times: Array
    ) -> _Part[Sessions]:
        if not session_rows:
            return _NOTHING
        for row in session_rows:
            if type(whole[row]) is not list:
                rows.faults.setdefault(row, Fault(BAD_VALUE, f'field "{self._settings.items}" is not a list', "items"))
        lists = [whole[row] for row in session_rows if row not in rows.faults]
        chosen = np.array([row for row in session_rows if row not in rows.faults], np.int64)
        lengths = lengths_of(lists)
        items, _ = named(list(chain.from_iterable(lists)))
        return self._whole(rows, chosen, lengths, items, keys, times)

    def _whole(
        self, rows: Rows, chosen: Array, lengths: Array, items: Named, keys: Texts, times: Array
    ) -> _Part[Sessions]:
        owners = np.repeat(chosen, lengths)
        too_many = Fault(TOO_LARGE, f"a session has over {MAX_SESSION_CLICKS:,} clicks")
        rows.blame(chosen[lengths > MAX_SESSION_CLICKS], too_many)
        rows.blame(owners[_overlong(items)], _too_long("item"))
        if None in items.names:
            detail = f'an entry of "{self._settings.items}" is empty, or neither text nor a number'
            rows.blame(owners[items.where(lambda name: name is None)], Fault(BAD_VALUE, detail))
        if self._settings.paths_only:
            items = Named([name and (without_url_details(name) or None) for name in items.names], items.codes)
        shaped = self._shaped(items)
        kept, readable = _kept(shaped), ~np.isin(owners, list(rows.faults))
        dropped = int((readable & ~kept).sum())
        kept &= readable
        lengths = np.bincount(owners[kept], minlength=rows.count)
        good = np.flatnonzero(lengths)
        sessions = Sessions(keys.take(good), lengths[good], shaped.take(np.flatnonzero(kept)), times[good])
        return _Part(sessions or None, good, dropped)
