"""Files as people save them."""

import gzip
import json
import random

import duckdb
import pytest

from clickmine.ingest.files import text
from clickmine.ingest.files.click_file import open_file
from clickmine.ingest.files.settings import FileSettings
from clickmine.ingest.settings import InputSettings
from clickmine.model.errors import ClickmineError
from clickmine.pipeline import sorting
from clickmine.pipeline.offline import sessions_of
from tests.ingest.reading import file_sessions, read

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
    assert file_sessions(saved(tmp_path, content, "log.txt"), **options) == [["a", "b", "a"], ["c"]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("2024-03-15", "03/04/2024"), "line 2: .* day or the month first; set time_format"),
        (CLEAN.replace("größe", ""), r'line 4: field "item" is empty, so the row has no item \(--skip'),
        (CLEAN + "3,a,2024-03-15,extra\n", "line 6: 4 cells where the header has 3"),
        (CLEAN.replace("time", "ts").replace("2024-03-15 10:01:00", ""), 'line 3: no time in field "ts"'),
        (CLEAN + '3,"a\n', "bad quoting"),
        ("session,page,event\n1,a,b\n", r"could be page or event; set --item \(fields: session, page, event\)"),
        ("session,item,time\n1,a,45352.375\n", "spreadsheet's day numbers"),
        ("session,what\n1,a\n", "no column looks like the item"),
        (CLEAN.encode("cp1252"), "save it as UTF-8"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (gzip.compress(CLEAN.encode())[:-12], "can't be read"),
        (b"PK\x03\x04", "workbook"),
        (json.dumps([{"session": 1, "item": "a"}], indent=1), "not JSON Lines"),
        ('{"session": 1, "item": "a"}\n\n{"session"\n', "line 3"),
        ("session,item,start,end\n1,a,2024-03-15 10:00,2024-03-15 10:01\n", "time could be start or end; set --time"),
        ("session,item,x\n1,a,1710496800\n", "time could be x; set --time, or --time none"),
        ("session,item,dateHourMinute\n1,a,202403151000\n", "such as '%Y%m%d%H%M'"),
        ("user_id,session_id,page\nu,1,a\nv,1,b\n", r"set --session user_id\+session_id"),
        ("session,item,seen\n1,a,03/04/2024 10:00\n", "day or the month first"),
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


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ({"seen": "2024-03-15T10:00:09Z"}, {"seen": "2024-03-15T10:00:00Z"}),
        ({"meta": {"sentAt": 1710496809000}}, {"meta": {"sentAt": 1710496800000}}),
        ({"date": "2024-03-15", "at": 1710496809}, {"date": "2024-03-15", "at": 1710496800}),
        ({"Date": "15.03.2024", "Time": "10:00:09"}, {"Date": "15.03.2024", "Time": "9:59:00"}),
        ({"@timestamp": "2024-03-15T10:00:09Z"}, {"@timestamp": "2024-03-15T10:00:00Z"}),
        ({"time": 12, "viewed": "2024-03-15 10:01"}, {"time": 45, "viewed": "2024-03-15 10:00"}),
        ({"created_at": 1710496000, "client_ts": 1710496809}, {"created_at": 1710496000, "client_ts": 1710496800}),
        ({"date": "2024-03-15 00:00:00", "time": "10:01:00"}, {"date": "2024-03-15 00:00:00", "time": "10:00:00"}),
        ({"date": 20240315, "time": 100100}, {"date": 20240315, "time": 100000}),
        ({"x": "Fri Mar 15 2024 11:01:00 GMT+0100 (CET)"}, {"x": "2024-03-15T11:00:00+01:00[Europe/Paris]"}),
        ({"x": "March 15, 2024 at 10:05 AM"}, {"x": "March 15, 2024 at 9:55 AM"}),
        ({"context": '{"when": "15 Mar 2024 10:01"}'}, {"context": '{"when": "15 Mar 2024 10:00"}'}),
    ],
)
def test_a_time_is_found_by_its_values_for_clicks_and_for_whole_sessions(tmp_path, later, earlier):
    decoys = {"time_on_page": 12, "category_id": 1710496800, "address": "10.0.2.1", "url2": "/2024/03/15"}
    for records, sessions in (
        ([{"user": 1, "page": "b"} | later, {"user": 1, "page": "a"} | earlier], [["a", "b"]]),
        ([{"items": ["b", "c"]} | later, {"items": ["a"]} | earlier], [["a"], ["b", "c"]]),
    ):
        found = read(saved(tmp_path, "\n".join(json.dumps(one | decoys) for one in records), "log"))
        assert found.sessions == sessions and "time = " in found.notes


def test_times_may_be_turned_off_and_mere_dates_are_pointed_out(tmp_path):
    path = saved(tmp_path, "user,page,date\n1,b,2024-03-16\n1,a,2024-03-15\n")
    assert "only dates" in read(path).notes
    assert file_sessions(path, time="none") == [["b", "a"]]


@pytest.mark.parametrize(
    "content",
    [
        "item1,item2,item3\na,b,a\nc,,\n",
        ",0,1,2\n0,a,b,a\n1,c,NaN,NaN\n",
        ' "a"; b ;a\r\nc\r\n',
        "a\tb\ta\t\nc\n",
        "Baskets of May\n0,1,2,\na,b,a,\nc,,,\n",
        "sep=;\na;b;a\nc\n",
    ],
)
def test_baskets_as_spreadsheets_and_data_frames_save_them(tmp_path, content):
    assert file_sessions(saved(tmp_path, content, "log"), file_format="sessions") == [["a", "b", "a"], ["c"]]


@pytest.mark.parametrize(
    ("content", "settings", "cause"),
    [
        ("u1 home 1714557600\nu1 cart 1714557609\nu2 home 1714557700\n", {}, "has times in it"),
        ("2024-05-01 10:00:00 u1 home page\n" * 3, {}, "has times in it"),
        ("Mar  2 10:00:00 web app[1]: s1 /a\n" * 2, {}, "has times in it"),
        ("s1,a,2024-05-01 10:00:00\n", {"file_format": "sessions"}, "has times in it"),
        ("T1,milk,bread\nT2,milk\nT3,eggs\n", {"file_format": "sessions"}, "starts each line with an id"),
        ("visitante pagina\nv1 a\nv1 b\nv2 a\n", {}, "starts each line with an id"),
        ("milk,bread\n2,1\n0,3\n", {"file_format": "sessions"}, "a column for each item"),
        ("home > cart > pay\n", {}, "'>' between its items"),
        ("1 2 3:9:2 3 4\n", {}, "utilities"),
        ("user page\nu1 home\nu1 cart\n", {}, "a header, and a click on each line"),
        ("home cart\nhome\n", {"session": "user"}, "no field for --session"),
        ("green tea\noat milk\nrye bread\ntea,jam\n", {}, "--separator comma or --separator space"),
        ("transaction_id,items\n1,a\n2,b\n", {"file_format": "sessions"}, "starts with the header"),
    ],
)
def test_lines_that_may_not_be_sessions_are_refused(tmp_path, content, settings, cause):
    with pytest.raises(ClickmineError, match=cause):
        read(saved(tmp_path, content, "log"), **settings)


def test_a_named_separator_settles_that_all_cells_are_items(tmp_path):
    assert file_sessions(saved(tmp_path, "T1,a\nT2,a\nT3,b\n"), separator="comma")[0] == ["T1", "a"]


def test_a_table_with_a_minus_one_is_not_spmf(tmp_path):
    content = "user\tpage\tprice\trank\n1\ta\t-1\t-2\n1\tb\t-1\t-1\n"
    assert file_sessions(saved(tmp_path, content, "log")) == [["a", "b"]]


def test_a_file_a_day_makes_one_run_of_sessions(tmp_path):
    header, *rows = CLEAN.splitlines(keepends=True)
    (tmp_path / "march").mkdir()
    parts = [saved(tmp_path / "march", header + row, f"part-{8 + at}.csv") for at, row in enumerate(rows)]
    for name, content in (("_SUCCESS", "ok"), ("README.md", "March"), ("empty.csv", ""), ("quiet.csv", header)):
        saved(tmp_path / "march", content, name)
    for names in ([tmp_path], [tmp_path / "*" / "*.csv"], [*parts, parts[0]]):
        assert read(*names).sessions == SESSIONS
    saved(tmp_path, "Exports of March", "notes.txt")
    with pytest.raises(ClickmineError, match=r"notes\.txt as a session on each line"):
        read(tmp_path)


def test_rows_keep_their_lines_wherever_a_block_ends(tmp_path, monkeypatch):
    content = CLEAN + '\n3,"two\nlines",2024-03-15 13:00:00\n' + "4,a,2024-03-15 14:00:00\n" * 3 + "5,,2024-03-15\n"
    for size in range(140, len(content)):
        monkeypatch.setattr(text, "_BLOCK_BYTES", size)
        found = read(saved(tmp_path, content), skip_bad_rows=True)
        assert found.sessions == [*SESSIONS, ["two\nlines"], ["a"] * 3] and "line 12: " in found.notes


def test_clicks_that_do_not_fit_in_memory_give_the_same_sessions(tmp_path, monkeypatch):
    rng = random.Random(0)
    rows = [
        f"é{rng.randrange(300)},{rng.choice('abc')},{rng.randrange(50)}00000,{rng.randrange(3)}" for _ in range(3000)
    ]
    path = saved(tmp_path, "\n".join(["session,item,ts,turn", *rows]))
    in_memory = file_sessions(path, order="turn")
    monkeypatch.setattr(text, "_BLOCK_BYTES", 5000)
    monkeypatch.setattr(sorting, "MOST_HELD_BYTES", 50_000)
    assert file_sessions(path, order="turn") == in_memory != file_sessions(path)


@pytest.mark.parametrize("settings", [{}, {"user": "who"}])
def test_clicks_without_times_that_do_not_fit_in_memory_give_the_same_sessions(tmp_path, monkeypatch, settings):
    rng = random.Random(0)
    owners = (place // 10 + rng.randrange(30) for place in range(3000))
    rows = [f"{'' if settings and rng.random() < 0.1 else owner},{rng.choice('abc')},u{owner}" for owner in owners]
    path = saved(tmp_path, "\n".join(["session,item,who", *rows]))
    in_memory = file_sessions(path, **settings)
    monkeypatch.setattr(text, "_BLOCK_BYTES", 5000)
    monkeypatch.setattr(sorting, "MOST_HELD_BYTES", 50_000)
    monkeypatch.setattr(sorting, "BATCH", 70)
    assert file_sessions(path, **settings) == in_memory and 300 < len(in_memory) < 400


def test_page_views_without_a_page_get_a_warning(tmp_path):
    path = saved(tmp_path, "event,distinct_id,timestamp,address\n$pageview,u,2024-05-01 10:00:00,/a\n")
    assert "1 of the events '$pageview' name no page" in read(path, format="posthog").notes


def test_a_flattened_change_stream_counts_only_inserts(tmp_path):
    rows = [
        json.dumps({"session": 1, "item": item, "__deleted": gone}) for item, gone in (("a", "false"), ("a", "true"))
    ]
    found = read(saved(tmp_path, "\n".join([*rows, "null"]), "log"))
    assert (found.sessions, found.skipped) == ([["a"]], {"no_insert": 1, "tombstone": 1})
