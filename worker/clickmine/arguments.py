"""What a program passes to the library, checked and turned into columns."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from numbers import Real
from operator import countOf
from typing import Any

import numpy as np

from clickmine.ingest.times import TimeReader
from clickmine.mining.vocabulary import Vocabulary
from clickmine.model.columns import Texts
from clickmine.model.sessions import LONGEST_PAUSE, LONGEST_VALUE, MOST_SEGMENTS, NO_PAUSE, NO_TIME, Segments
from clickmine.native.jit import Array

_COUNTERS_END = 10**14  # microseconds; no epoch time is read as earlier, which is in 1973


def session_lists(sessions: Iterable[Sequence[str]]) -> list[Any]:
    batch = list(sessions)
    if countOf(map(type, batch), list) < len(batch) and (kinds := set(map(type, batch)) - {list, tuple}):
        if any(issubclass(kind, str | bytes | set | frozenset | dict) for kind in kinds):
            raise TypeError('a session must be a list of items, as in extend([["home", "cart"]])')
        return list(map(list, batch))
    return batch


def item_ids(batch: list[Any], vocabulary: Vocabulary) -> tuple[Array, Array]:
    """The clicks' ids, and the lengths of the sessions that have any."""
    try:
        ids, lengths = vocabulary.encode_lists(batch)
    except TypeError:
        wrong = next(item for session in batch for item in session if not isinstance(item, str))
        raise TypeError(f"an item must be a str, not {type(wrong).__name__}: {wrong!r:.80}") from None
    if "" in vocabulary and (ids == vocabulary[""]).any():
        raise ValueError(f"an item can't be empty, as one of {next(one for one in batch if '' in one)!r:.80} is")
    return ids, lengths


def _one_each(name: str, values: Any, sessions: int, example: str) -> list[Any]:
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list with an entry for each session, as in {name}=[{example}]")
    if len(values := list(values)) != sessions:
        raise ValueError(f"{name} has {len(values):,} entries for {sessions:,} sessions; give one for each")
    return values


def _plain(value: Any) -> Any:
    """A NumPy, pandas or Arrow value as Python's own, and None for any spelling of a missing one."""
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]")
    value = value.item() if isinstance(value, np.generic) else value.as_py() if hasattr(value, "as_py") else value
    return None if type(value).__name__ == "NAType" or value != value else value


def session_times(times: Any, sessions: int, after: int) -> Array:
    """In microseconds, or NO_TIME. `after` is the time of the session before them."""
    if getattr(getattr(times, "dtype", None), "kind", "") in ("i", "u", "f", "M") and np.ndim(times) == 1:
        column = np.asarray(times)
        times = (column.astype("datetime64[us]") if column.dtype.kind == "M" else column).tolist()
    values = _one_each("times", times, sessions, "1714557600000")
    if not set(map(type, values)) <= {int, str}:
        values = list(map(_plain, values))
    column, faults = TimeReader().column(values)
    for row, fault in faults.items():
        cause = fault.partition("; ")[0]
        raise ValueError(f"times[{row}]: {values[row]!r:.80} {cause}; give epoch milliseconds or a datetime")
    if 0 <= (after if after != NO_TIME else column[0] if sessions else NO_TIME) < _COUNTERS_END:
        # Milliseconds that began near 0 must not turn into seconds on their second day.
        rows = [row for row, value in enumerate(values) if isinstance(value, int | float) and value < 1e11]
        column[rows] = [round(values[row] * 1000) for row in rows]
    return column


def session_pauses(pauses: Any, batch: list[Any]) -> Array:
    """For each click, in whole seconds. Rounding doesn't add up along a session."""
    column: list[int] = []
    for row, (own, session) in enumerate(zip(_one_each("pauses", pauses, len(batch), "[0, 95]"), batch, strict=True)):
        if own is None or not session:
            column += [NO_PAUSE] * len(session)
            continue
        seconds = list(own) if isinstance(own, Iterable) else []
        are_seconds = all(isinstance(one, Real) and 0 <= float(one) < LONGEST_PAUSE for one in seconds)
        if len(seconds) != len(session) or not are_seconds or seconds[0]:
            raise ValueError(f"pauses[{row}] must have the seconds before each click, the first 0, not {own!r:.80}")
        column += [later - earlier for earlier, later in pairwise(map(round, accumulate(seconds, initial=0)))]
    return np.array(column, np.int64)


def segment_text(value: Any, row: int, name: str) -> str:
    if isinstance(value, str):
        return value.strip()[:LONGEST_VALUE].rstrip()
    if isinstance(value, list | tuple | set | dict | bytes | np.ndarray):
        raise TypeError(f"segments[{row}][{name!r}] must be text or a number, not {type(value).__name__}")
    value = _plain(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    return segment_text(text, row, name)


def session_segments(segments: Any, sessions: int, known: Iterable[str]) -> Segments:
    """`known` are the names that earlier sessions had."""
    if hasattr(segments, "columns") and hasattr(segments, "to_dict"):
        segments = segments.to_dicts() if hasattr(segments, "to_dicts") else segments.to_dict("records")
    rows = _one_each("segments", segments, sessions, '{"device": "mobile"}')
    rows = [{} if row is None else row for row in rows]
    for number, row in enumerate(rows):
        if not isinstance(row, dict | Mapping):
            raise TypeError(f'segments[{number}] must be a dict, as {{"device": "mobile"}}, not {row!r:.80}')
    names = dict.fromkeys(name for row in rows for name in row)
    for name in names:
        if not isinstance(name, str) or not name:
            raise TypeError(f"a segment's name must be text that is not empty, not {name!r:.80}")
    if len(every := sorted({*names, *known})) > MOST_SEGMENTS:
        raise ValueError(f"there may be {MOST_SEGMENTS} segments, and these are {len(every):,}: {every!r:.200}")
    return {
        name: Texts.of([segment_text(row.get(name), number, name) for number, row in enumerate(rows)]) for name in names
    }
