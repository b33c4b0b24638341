"""Rows of raw values to clicks and sessions, whatever the rows came from."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from clickmine.ingest.faults import BAD_VALUE, EMPTY_SESSION, FILTERED, NO_ID, NO_INSERT, SKIPS, TOO_LARGE, Fault
from clickmine.ingest.fields import Path
from clickmine.ingest.formats import ENVELOPES, IDENTIFY_EVENTS, NO_INSERTS
from clickmine.ingest.rows import NO_ROWS, Named, Rows, Text, named
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.shaping import Shaper
from clickmine.ingest.times import TimeReader
from clickmine.ingest.urls import has_route, path_of, without_url_details
from clickmine.ingest.values import MAX_TEXT, Field
from clickmine.model.columns import Ids, Texts, lengths_of, numbered
from clickmine.model.sessions import (
    DEFAULT_KEY,
    LONGEST_PAUSE,
    MAX_SESSION_CLICKS,
    NO_PAUSE,
    NO_TIME,
    SESSION_LABEL,
    STRAY,
    UNSETTLED,
    USER_LABEL,
    Clicks,
    Labels,
    Segments,
    Sessions,
)
from clickmine.native.jit import Array

PAUSES = "pauses"  # the field of a whole session's record


class Mapped(NamedTuple):
    clicks: Clicks | None  # with their own times as arrivals
    click_rows: Array
    sessions: Sessions | None
    session_rows: Array
    faults: dict[int, Fault]
    skipped: Counter[str]  # by a cause of SKIPS
    rows: Rows


class _Identities(NamedTuple):
    sessions: Ids  # a stray's is made of its user's
    had_placeholder: Array
    labels: Labels
    shows_user: Array  # whether a row has both a session id and a user


class _Batch:
    """Rows on their way, with what their clicks and whole sessions have in common."""

    def __init__(self, rows: Rows, keys: Texts, times: Array, segments: Segments) -> None:
        self.rows, self.keys, self.times, self.segments = rows, keys, times, segments
        self.mapped = Mapped(None, NO_ROWS, None, NO_ROWS, rows.faults, Counter(), rows)

    def finished(self) -> Mapped:
        faults, skipped = self.mapped.faults, self.mapped.skipped
        skipped.update([faults.pop(row).cause for row, fault in list(faults.items()) if fault.cause in SKIPS])
        return self.mapped._replace(skipped=+skipped)


class _NoFields(Rows):
    def _values(self, path: Path) -> list[Any]:
        return [None] * self.count


def _too_long(what: str) -> Fault:
    return Fault(TOO_LARGE, f"the {what} is longer than {MAX_TEXT:,} characters")


def _overlong(column: Named) -> Array:
    """The places of the values that are."""
    if max(map(len, filter(None, column.names)), default=0) <= MAX_TEXT:
        return NO_ROWS
    return np.flatnonzero(column.where(lambda name: name and len(name) > MAX_TEXT))


def _merged(names: list[str], codes: Array) -> Texts:
    if len(set(names)) == len(names):
        return Texts(names, codes)
    different, merged = numbered(names)
    return Texts(different, merged.take(codes))


def _kept(shaped: Texts) -> Array:
    return Named(list(shaped.names), shaped.codes).where(bool)


def _user_labels(users: list[Ids]) -> Labels:
    return {f"{USER_LABEL}{kind}": Texts.of(one.values()) for kind, one in enumerate(users) if one.text}


def _given_pauses(given: list[Any], sessions: list[list[Any]]) -> Array | None:
    """What is not a whole number of seconds for each click, starting at 0, spoils no session and is left out."""

    def fits(pauses: Any, session: list[Any]) -> bool:
        if type(pauses) is not list or len(pauses) != len(session) or set(map(type, pauses)) != {int}:
            return False
        return pauses[0] == 0 == min(pauses) and max(pauses) <= LONGEST_PAUSE

    if not any(given):
        return None
    parts = (one if fits(one, own) else [NO_PAUSE] * len(own) for one, own in zip(given, sessions, strict=True))
    return np.fromiter(chain.from_iterable(parts), np.int64)


class Mapper:
    def __init__(self, settings: InputSettings, with_ids: bool = False) -> None:
        """`with_ids` keeps those that a whole session's record gives."""
        self._settings, self._with_ids = settings, with_ids
        self.fields = {name: Field(name, text, settings.envelopes) for name, text in settings.mappings.items()}
        if settings.envelope and (operation := ENVELOPES[settings.envelope].operation):
            self.fields["operation"] = Field("envelope", operation)
        if "items" in self.fields:
            self.fields[PAUSES] = Field(PAUSES, PAUSES, settings.envelopes)
        self._segments = {
            name: Field("segments", text, settings.envelopes) for name, text in settings.segment_fields.items()
        }
        self.fields |= {f"segment {name}": field for name, field in self._segments.items()}
        self._shaper, self._times = Shaper(settings), TimeReader(settings.time_format)

    def paths(self, settings: Iterable[str] | None = None) -> list[Path]:
        """The fields that it may read."""
        return [path for name in (self.fields if settings is None else settings) for path in self.fields[name].paths]

    def map(self, rows: Rows) -> Mapped:
        """Every row ends as a click, a session, a fault, or a count among the skipped."""
        fields = self.fields
        if "operation" in fields:
            rows.blame(np.flatnonzero(fields["operation"].named(rows).where(NO_INSERTS.__contains__)), Fault(NO_INSERT))
        times = fields["time"].times(rows, self._times) if "time" in fields else np.full(rows.count, NO_TIME)
        batch, items = _Batch(rows, self._keys(rows), times, self._segment_values(rows)), self._items(rows)
        itemless = np.flatnonzero(items.where(lambda name: not name)) if None in items.names else NO_ROWS
        whole = fields["items"].raw(rows) if "items" in fields and len(itemless) else []
        session_rows = [row for row in itemless.tolist() if whole[row] is not None] if whole else []
        if session_rows:
            self._add_listed_sessions(batch, session_rows, whole)
        if len(itemless) > len(session_rows):
            rows.blame(np.setdiff1d(itemless, session_rows), fields["item"].missing(rows))
        if len(itemless) < rows.count:
            self._add_clicks(batch, itemless, items)
        return batch.finished()

    def map_lists(self, sessions: list[list[str]], renamed: Callable[[list[str]], list[str]]) -> Mapped:
        """Map rows that are nothing but their items."""
        rows, (names, codes) = _NoFields(len(sessions)), numbered(chain.from_iterable(sessions))
        batch = _Batch(rows, self._keys(rows), np.full(rows.count, NO_TIME), self._segment_values(rows))
        self._add_sessions(batch, np.arange(rows.count), lengths_of(sessions), Named(list(renamed(names)), codes))
        return batch.finished()

    def _keys(self, rows: Rows) -> Texts:
        found = self.fields["key"].named(rows)
        rows.blame(_overlong(found), _too_long("key"))
        return _merged([name or DEFAULT_KEY for name in found.names], found.codes)

    def _segment_values(self, rows: Rows) -> Segments:
        """Without the segments that no row has."""
        found = {name: field.labels(rows) for name, field in self._segments.items()}
        return {
            name: _merged([value or "" for value in values], codes)
            for name, (values, codes) in found.items()
            if any(values)
        }

    def _items(self, rows: Rows) -> Named:
        items = self.fields["item"].named(rows, without_url_details if self._settings.paths_only else None)
        if "page" not in self.fields or not (is_page := items.where(self._settings.page_events.__contains__)).any():
            return items
        pages = self.fields["page"].named(rows, needed=is_page)
        if self._settings.paths_only:
            # A tool's own field for the path leaves the hash route out, and its field for the URL has it.
            for other in self.fields["page"].fallbacks(rows):
                if any(map(has_route, other.names)):
                    pages = pages.replaced(other.where(has_route) & ~pages.where(has_route), other)
            pages = pages.cleaned(path_of)
        return items.replaced(is_page & pages.where(bool), pages)

    def _shaped(self, items: Named) -> Texts:
        """The items after shaping; empty where they are dropped."""
        names: list[Text] = items.names
        if self._shaper.active:
            names = [self._shaper.shape(name) if name and len(name) <= MAX_TEXT else None for name in names]
        return _merged([name or "" for name in names], items.codes)

    def _identities(self, rows: Rows) -> _Identities:
        session, user = self.fields["session"], self.fields.get("user")
        ids, had_placeholder, is_own = session.ids(rows, user.paths if user else ())
        if not user:
            return _Identities(ids, had_placeholder, {}, np.zeros(rows.count, bool))
        labels = _user_labels(users := user.each_id(rows))
        has_user = np.any([one.lengths > 0 for one in users], axis=0)
        if (strays := has_user & ~is_own).any():
            ids, labels[STRAY] = session.with_last_resorts(ids, users), Texts(["", UNSETTLED], strays.astype(np.int64))
        return _Identities(ids, had_placeholder, labels, has_user & is_own)

    def _add_clicks(self, batch: _Batch, itemless: Array, items: Named) -> None:
        rows, zeros = batch.rows, np.zeros(batch.rows.count, np.int64)
        ids, had_placeholder, labels, shows_user = self._identities(rows)
        orders = self.fields["order"].orders(rows) if "order" in self.fields else zeros
        clicks = Clicks(
            batch.keys, ids, self._shaped(items), batch.times, batch.times, zeros, orders, batch.segments | labels
        )
        rows.blame(_overlong(items), _too_long("item"))
        if ids.lengths.all() and ids.lengths.max() <= MAX_TEXT and all(clicks.items.names) and not rows.faults:
            batch.mapped = batch.mapped._replace(clicks=clicks, click_rows=np.arange(rows.count))
            return
        kept = _kept(clicks.items)
        lacking = kept & (ids.lengths == 0)  # a click that the rules drop needs no session
        rows.blame(np.flatnonzero(lacking & (had_placeholder | self._settings.skip_without_id)), Fault(NO_ID))
        rows.blame(np.flatnonzero(lacking), self.fields["session"].missing(rows))
        rows.blame(np.flatnonzero(kept & (ids.lengths > MAX_TEXT)), _too_long("session id"))
        is_click = np.ones(rows.count, bool)
        is_click[itemless] = is_click[list(rows.faults)] = False
        batch.mapped.skipped[FILTERED] += int(np.count_nonzero(is_click & ~kept))
        # A login's event is no item, but may be the only one that names the session's user.
        kept |= shows_user & items.where(IDENTIFY_EVENTS.__contains__) & (ids.lengths <= MAX_TEXT)
        good = np.flatnonzero(is_click & kept)
        batch.mapped = batch.mapped._replace(clicks=clicks.take(good) or None, click_rows=good)

    def _add_listed_sessions(self, batch: _Batch, session_rows: list[int], whole: list[Any]) -> None:
        faults = batch.rows.faults
        for row in session_rows:
            if type(whole[row]) is not list:
                faults.setdefault(row, Fault(BAD_VALUE, f'field "{self._settings.items}" is not a list', "items"))
            elif not whole[row]:
                faults.setdefault(row, Fault(EMPTY_SESSION))
        chosen = [row for row in session_rows if row not in faults]
        lists = list(map(whole.__getitem__, chosen))
        items = named(list(chain.from_iterable(lists))).column
        pauses = _given_pauses(list(map(self.fields[PAUSES].raw(batch.rows).__getitem__, chosen)), lists)
        self._add_sessions(batch, np.array(chosen, np.int64), lengths_of(lists), items, pauses)
        if self._with_ids and (sessions := batch.mapped.sessions):
            labels = self._optional_ids(batch.rows)
            sessions.segments |= {name: values.take(batch.mapped.session_rows) for name, values in labels.items()}

    def _optional_ids(self, rows: Rows) -> Labels:
        choices = zip(*(one.values() for one in self.fields["session"].each_id(rows)), strict=True)
        users = _user_labels(self.fields["user"].each_id(rows)) if "user" in self.fields else {}
        return users | {SESSION_LABEL: Texts.of(next(filter(None, ids), "") for ids in choices)}

    def _add_sessions(
        self, batch: _Batch, chosen: Array, lengths: Array, items: Named, pauses: Array | None = None
    ) -> None:
        rows, owners = batch.rows, np.repeat(chosen, lengths)
        too_many = Fault(TOO_LARGE, f"a session has over {MAX_SESSION_CLICKS:,} clicks")
        rows.blame(chosen[lengths > MAX_SESSION_CLICKS], too_many)
        rows.blame(owners[_overlong(items)], _too_long("item"))
        if None in items.names:
            detail = f'an entry of "{self._settings.items}" is empty, or neither text nor a number'
            detail += "; where a session lists its clicks as objects, give each a row of its own"
            rows.blame(owners[items.where(lambda name: name is None)], Fault(BAD_VALUE, detail))
        shaped = self._shaped(items.cleaned(without_url_details) if self._settings.paths_only else items)
        kept, readable = _kept(shaped), ~np.isin(owners, list(rows.faults))
        batch.mapped.skipped[FILTERED] += int((readable & ~kept).sum())
        kept &= readable
        if pauses is not None:
            whole = Sessions(batch.keys.take(chosen), lengths, shaped, batch.times[chosen], pauses=pauses)
            pauses = whole.with_clicks(kept).pauses
        lengths = np.bincount(owners[kept], minlength=rows.count)
        good = np.flatnonzero(lengths)
        sessions = Sessions(batch.keys.take(good), lengths[good], shaped.take(np.flatnonzero(kept)), batch.times[good])
        sessions.segments = {name: values.take(good) for name, values in batch.segments.items()}
        sessions.pauses = pauses
        batch.mapped = batch.mapped._replace(sessions=sessions or None, session_rows=good)
