"""Files as people save them."""

import gzip
import json

import duckdb
import pytest

from clickmine.ingest.files.click_file import open_file
from clickmine.ingest.files.settings import FileSettings
from clickmine.ingest.settings import InputSettings
from clickmine.model.errors import ClickmineError
from clickmine.pipeline.offline import sessions_of
from tests.ingest.reading import file_sessions

CLEAN = """session,item,time
1,007,2024-03-15 10:00:20
2,"a, b",2024-03-15 10:01:00
1,größe,2024-03-15 10:00:00
1,late,2024-03-15 12:00:00
"""
SESSIONS = [["größe", "007"], ["a, b"], ["late"]]


def separated(sign):
    return CLEAN.replace(",", sign).replace(f"a{sign} b", "a, b")


def saved(folder, content, name="clicks.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *map(separated, ";\t|"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("session,item,time", "Session ID, ITEM_ID ,Timestamp"),
        CLEAN.replace("\n", "\n\n,,\n"),
        "Export of March,,\n\n" + CLEAN,
        "sep=;\n" + separated(";"),
        CLEAN + CLEAN[: CLEAN.index("\n")],
        *(CLEAN.replace("2024-03-15", day) for day in ("15.03.2024", "2024/03/15", "15 Mar 2024", "15-Mar-2024")),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
    ids=lambda content: ascii(content)[:40],
)
def test_a_table_reads_like_the_clean_one(tmp_path, content):
    assert file_sessions(saved(tmp_path, content)) == SESSIONS


@pytest.mark.parametrize("name", ["clicks.parquet", "clicks.jsonl"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_parquet_and_json_lines(tmp_path, name, pack):
    table = f"read_csv('{saved(tmp_path, CLEAN)}', types = {{'time': 'TIMESTAMP'}})"
    duckdb.sql(f"COPY (FROM {table}) TO '{tmp_path / name}'")
    assert file_sessions(saved(tmp_path, pack((tmp_path / name).read_bytes()), "[copy]")) == SESSIONS


@pytest.mark.parametrize(
    "content",
    [
        "a b a\n\nc\n",
        "a,b,a\nc\n",
        "a -1 b -1 a -1 -2\nc -1 -2\n",
        "@CONVERTED_FROM_TEXT\n@ITEM=1=a\n@ITEM=2=b\n@ITEM=3=c\n1 -1 2 -1 1 -1 -2\n3 -1 -2\n",
        "% Different categories found in input file:\n\na b c\n\n% Sequences:\n\n1 2 1 \n3 \n",
        '{"items": ["a", "b", "a"]}\n["c"]\n',
    ],
)
def test_a_session_on_each_line(tmp_path, content):
    options = {"file_format": "sessions"} if "a,b" in content else {}
    assert file_sessions(saved(tmp_path, content, "log.txt"), options) == [["a", "b", "a"], ["c"]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("2024-03-15", "03/04/2024"), "line 2: .* day or the month first; set time_format"),
        (CLEAN.replace("größe", ""), 'line 4: no field "item"'),
        (CLEAN + "3,a,2024-03-15,extra\n", "line 6: 4 cells where the header has 3"),
        (CLEAN.replace("time", "ts").replace("2024-03-15 10:01:00", ""), 'line 3: no field "ts"'),
        (CLEAN + '3,"a\n', "bad quoting"),
        ("session,page,event\n1,a,b\n", r"could be page or event; set --item \(columns: session, page, event\)"),
        ("session,item,time\n1,a,45352.375\n", "spreadsheet's day numbers"),
        ("session,what\n1,a\n", "no column looks like the item"),
        (CLEAN.encode("cp1252"), "save it as UTF-8"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (gzip.compress(CLEAN.encode())[:-12], "can't be read"),
        (b"PK\x03\x04", "workbook"),
        (json.dumps([{"session": 1, "item": "a"}], indent=1), "not JSON Lines"),
        ('{"session": 1, "item": "a"}\n\n{"session"\n', "line 3"),
        ("1 -1 -2\n1 2 -1 3 -1 -2\n", "line 2: an SPMF element holds several items"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_what_cannot_be_read_names_its_cause(tmp_path, content, cause):
    with pytest.raises(ClickmineError, match=cause):
        file_sessions(saved(tmp_path, content))


def test_settings_resolve_what_is_ambiguous(tmp_path):
    path = saved(tmp_path, CLEAN.replace("2024-03-15", "03/04/2024").replace("item", "what.was.seen"))
    assert file_sessions(path, item="what.was.seen", time_format="%d/%m/%Y %H:%M:%S") == SESSIONS


@pytest.mark.parametrize("content", ['{"session": 1, "item": "a"}', '{"items": ["a"]}', "session,item\n1,a"])
def test_a_file_without_times_or_keys_reads_the_same_a_second_time(tmp_path, content):
    with open_file(str(saved(tmp_path, content)), InputSettings.of(), FileSettings.of()) as file:
        assert [[batch.as_lists() for batch in sessions_of(file)] for _ in range(2)] == [[[["a"]]]] * 2


def test_without_times_a_session_is_all_the_rows_of_an_id(tmp_path):
    path = saved(tmp_path, "user,page\n1,a\n2,b\n1,a\n1,c\n")
    assert file_sessions(path) == [["b"], ["a", "a", "c"]]
    assert file_sessions(path, collapse_repeats=True) == [["b"], ["a", "c"]]
