"""Whose each mined session is, in the source's own terms."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clickmine.ingest.fields import spelt
from clickmine.ingest.files.arrow_rows import ArrowRows, numbers_of, text_array
from clickmine.ingest.files.frames import Column, column_of
from clickmine.ingest.files.reader import Reader
from clickmine.ingest.files.tables import Table
from clickmine.ingest.mapper import Mapped
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.values import Field, readable_id
from clickmine.model.columns import Ids, Texts
from clickmine.model.sessions import Sessions, Trace, whole_session_ids
from clickmine.native.jit import Array

_WHOLE_NUMBER = r"^(0|-?[1-9]\d{0,17})$"


def _is_empty(column: Column) -> bool:
    return (column.count(None) if isinstance(column, list) else column.null_count) == len(column)


def _joined(pieces: list[Column]) -> Column:
    kinds = {getattr(piece, "type", None) for piece in pieces if not _is_empty(piece)} or {pa.null()}
    if len(kinds) == 1 and (kind := kinds.pop()):
        return pa.chunked_array([pa.nulls(len(one), kind) if _is_empty(one) else one for one in pieces])
    return column_of([value for one in pieces for value in (one if isinstance(one, list) else one.to_pylist())])


def _as_readers_of_csv_would(texts: Any) -> Any:
    texts = pc.utf8_trim_whitespace(texts)
    texts = pc.if_else(pc.equal(texts, ""), None, texts)
    return texts.cast(pa.int64()) if pc.all(pc.match_substring_regex(texts, _WHOLE_NUMBER)).as_py() else texts


class Roster:
    """It holds every session's id and every click's time, also of those that have left a window."""

    def __init__(self, on_note: Callable[[str], None]) -> None:
        self._tell, self._rows, self._is_csv, self._is_rounded = on_note, 0, False, False
        self._session_fields: set[str] = set()
        # Beside each other, in pieces: an id as the mapping spells it, its first row, and that row's own values.
        self._ids: list[Any] = []
        self._first_rows: list[Array] = []
        self._values: dict[str, dict[int, Column]] = defaultdict(dict)  # by field, then by piece
        self._mined: list[tuple[Texts, Array, Trace]] = []  # keys and lengths, in the order of mining

    def note_rows(self, mapped: Mapped, reader: Reader, settings: InputSettings) -> None:
        """Whole sessions get their traces here."""
        self._is_csv = isinstance(reader, Table)
        if mapped.clicks:
            encoded = text_array(mapped.clicks.sessions).dictionary_encode()
            rows = np.empty(len(encoded.dictionary), np.int64)
            rows[numbers_of(encoded.indices, np.int64)[::-1]] = mapped.click_rows[::-1]
            self._note(encoded.dictionary, rows, mapped, settings)
        if sessions := mapped.sessions:
            ids = whole_session_ids((self._rows + mapped.session_rows).tolist())
            sessions.trace = Trace(ids, sessions.times.repeat(sessions.lengths))
            self._note(text_array(ids), mapped.session_rows, mapped, settings)
        self._rows += mapped.rows.count

    def _note(self, ids: Any, rows: Array, mapped: Mapped, settings: InputSettings) -> None:
        for setting in (name for name in ("session", "user") if name in settings.mappings):
            for path in Field(setting, settings.mappings[setting], settings.envelopes).paths:
                own = mapped.rows.taken(path, rows) if isinstance(mapped.rows, ArrowRows) else None
                if own is None:
                    own = list(map(mapped.rows.values(path).__getitem__, rows.tolist()))
                if not _is_empty(own):
                    self._values[spelt(path)][len(self._ids)] = own
                    self._session_fields |= {spelt(path)} if setting == "session" else set()
                    self._check_exact(own, spelt(path))
        self._ids.append(ids)
        self._first_rows.append(self._rows + rows)

    def _check_exact(self, ids: Column, field: str) -> None:
        if isinstance(ids, list) or not pa.types.is_floating(ids.type) or self._is_rounded:
            return
        if np.abs(numbers_of(ids, np.float64)).max() > 2 / np.finfo(f"f{ids.type.byte_width}").eps:
            self._is_rounded = True
            self._tell(
                f"warning: {field!r} holds floats too large to be exact, so different ids may have become one; "
                "read the column as text, or as integers that may be missing"
            )

    def note_sessions(self, sessions: Sessions) -> None:
        assert sessions.trace
        self._mined.append((sessions.keys, sessions.lengths, sessions.trace))

    def trace_of(self, key: str, numbers: Array) -> Trace:
        """Of some of a key's sessions, by their rising numbers."""
        keys, lengths, traces = zip(*self._mined, strict=True)
        every_key, chosen = Texts.joined(list(keys)), np.zeros(sum(map(len, keys)), bool)
        chosen[np.flatnonzero(every_key.codes == every_key.names.index(key))[numbers]] = True
        whole = Trace(Ids.joined([one.ids for one in traces]), np.concatenate([one.times for one in traces]))
        return whole.take(np.flatnonzero(chosen), chosen.repeat(np.concatenate(lengths)))

    def own_ids(self, ids: Ids, index: Any = None) -> dict[str, tuple[str, Column]]:
        """By column: the source's field, if it has one, and its value for each of these sessions.

        Where several fields make the id, "session" is text, and each field has a column too. Where there is none,
        it is the row's position, or its label in a pandas index.
        """
        places = pc.index_in(text_array(ids), value_set=pa.chunked_array(self._ids))
        own = {field: (field, self._own(field, places)) for field in self._values}
        if len(self._session_fields) == 1:
            session = own.pop(next(iter(self._session_fields)))
        elif self._session_fields:
            session = "", pa.array(list(map(readable_id, ids.values())), pa.string())
        else:
            rows = np.concatenate(self._first_rows).take(numbers_of(places, np.int64))
            session = "", column_of(rows if index is None else index.take(rows).to_series())
        return {"session": session} | {"own_" * (field == "session") + field: one for field, one in own.items()}

    def _own(self, field: str, places: Any) -> Column:
        column = _joined([self._values[field].get(at, pa.nulls(len(ids))) for at, ids in enumerate(self._ids)])
        if isinstance(column, list):
            return list(map(column.__getitem__, places.to_pylist()))
        is_cell = self._is_csv and pa.types.is_string(column.type)
        return (_as_readers_of_csv_would(column) if is_cell else column).take(places)
