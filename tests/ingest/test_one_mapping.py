"""Columns and records go through one mapping, by different fast ways. The same rows must give the same result."""

import csv
import json
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import given, settings
from hypothesis import strategies as st

from clickmine.ingest.files.opening import Source, opened
from clickmine.ingest.files.settings import FileSettings
from clickmine.ingest.settings import InputSettings
from tests.ingest.reading import decoded


def column(*values):
    return st.none() | st.sampled_from(values)


IDS = [
    column("a", " a ", "41", "41.0", "", "NULL", "-1", "é", "\xa0b", "1.2E+17"),
    column(41, -1, 7),
    column(41.0, 1.5),
]
ITEMS = column("view", "view ", "buy", "", "/a/?x=1", "https://h/#/b", "/app.js", 'say "so", then\nstop')
MOMENTS = ["2024-05-01 10:00:00", "2024-05-01T10:00:01.25", "2024-05-01"]
TIMES = [
    st.sampled_from(MOMENTS),
    st.sampled_from(["2024-05-01T10:00:00Z", "2024-05-01 12:00:00+02:00", "2024-05-01T10:00:00.123456789Z"]),
    st.sampled_from(["2024-05-01 10:00:00 UTC", "2024-05-01 10:00:09 UTC"]),
    st.sampled_from(["1714557600", "1714557600123", "1714557600.5", "12", "20240501"]),
    column(
        *MOMENTS, "1714557600", " ", "soon", "01/02/2024", "2024-13-01", "1 May 2024 10:00", "1.7e9", "2024-05-01T10"
    ),
    st.sampled_from([1714557600, 1714557600123456, 1714557600123456789, 5, -5]),
    column(1714557600.25, 0.5),
    column(*map(datetime.fromisoformat, MOMENTS)),
]
PARAMETERS = st.none() | st.lists(st.fixed_dictionaries({"key": column("page", "x"), "text": ITEMS}), max_size=3)
MAPPINGS = st.fixed_dictionaries(
    {
        "session": st.sampled_from(["id", "id|other", "id+other", "inner.name|id"]),
        "item": st.sampled_from(["item", "item+inner.name", "list[key=page].text|item", "list[1].text", "cell.name"]),
        "time": st.sampled_from(["time", "time|later", "none"]),
        "key": st.sampled_from(["=all", "other", "cell.name"]),
        "page": st.sampled_from([None, "inner.name|list[key=page].text"]),
        "page_events": st.just(["view"]),
        "order": st.sampled_from([None, "other"]),
        "paths_only": st.booleans(),
        "skip_without_id": st.booleans(),
        "drop": st.sampled_from([[], [r"\.js$"]]),
    }
)


@st.composite
def tables(draw):
    """Each column has one type, as Parquet's do."""
    ids, other, times, later = (draw(st.sampled_from(kinds)) for kinds in (IDS, IDS, TIMES, TIMES))
    named = st.none() | st.fixed_dictionaries({"name": ITEMS})
    fields = {"id": ids, "other": other, "item": ITEMS, "time": times, "later": later, "inner": named}
    fields |= {"list": PARAMETERS, "cell": named.map(json.dumps) | st.just("{")}
    return draw(st.lists(st.fixed_dictionaries(fields), min_size=1, max_size=8))


def outcome(mapped):
    clicks, found = mapped.clicks, []
    if clicks:
        texts = clicks.keys.values(), clicks.sessions.values(), clicks.items.values()
        found = list(zip(mapped.click_rows, *texts, clicks.times, clicks.orders, strict=True))
    return found, {row: fault.cause for row, fault in mapped.faults.items()}, mapped.skipped


def read_file(path, mapping):
    with opened(Source(path, path.name), FileSettings.of(), chosen := InputSettings.of(**mapping), False) as file:
        (batch,) = file.reader.batches(chosen)
    return outcome(batch.mapped)


def cell(value):
    return "" if value is None else json.dumps(value) if isinstance(value, dict | list) else str(value)


@given(tables(), MAPPINGS)
@settings(max_examples=150)
def test_parquet_csv_and_records_agree(tmp_path_factory, rows, mapping):
    folder = tmp_path_factory.getbasetemp()
    expected = outcome(decoded([json.dumps(row, default=str).encode() for row in rows], **mapping))
    pq.write_table(pa.Table.from_pylist(rows), folder / "rows.parquet")
    assert read_file(folder / "rows.parquet", mapping) == expected
    with (folder / "rows.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([list(rows[0]), *([cell(row[name]) for name in rows[0]] for row in rows)])
    as_text = [
        {name: value if isinstance(value, dict | list) else cell(value) for name, value in row.items()} for row in rows
    ]
    assert read_file(folder / "rows.csv", mapping) == outcome(decoded(as_text, **mapping))
