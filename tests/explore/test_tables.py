"""`clickmine.mine` on tables as they come, and the way back to their ids."""

import html
import re
import subprocess
import sys
import uuid
from collections import Counter
from datetime import timedelta
from itertools import groupby

import duckdb
import pandas
import polars
import pyarrow
import pytest

import clickmine
from clickmine.ingest.files import frames
from tests.cli.running import clickmine as command
from tests.cli.running import lines_of
from tests.explore.site import START, clicks_of, places_with, visits
from tests.report.browser import browser_page

SESSIONS = visits(300)
DEVICES = ["phone", "desk", "desk"] * 100
CLICKS = clicks_of(SESSIONS, device=DEVICES)
SHUFFLED = CLICKS.sample(frac=1, random_state=0)
PATTERN = "cart !purchase"
LEFT = places_with(PATTERN, SESSIONS)
ODD = [{"a": 1}, [1, "b"], object(), None, 2.5]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(frames, "BATCH_ROWS", 700)


@pytest.fixture(scope="module")
def of_the_command(tmp_path_factory):
    CLICKS.to_parquet(path := tmp_path_factory.mktemp("clicks") / "clicks.parquet")
    return lines_of(command("mine", path, "--segments", "device", "--json"))[0]


def in_chunks(frame):
    parts = (
        frame.iloc[first : first + 500].astype({"item": "category", "session": "category"})
        for first in range(0, len(frame), 500)
    )
    return pyarrow.concat_tables(
        [pyarrow.Table.from_pandas(part, preserve_index=False) for part in parts], promote_options="permissive"
    )


TABLES = {
    "shuffled": lambda: SHUFFLED,
    "another zone": lambda: SHUFFLED.assign(ts=SHUFFLED.ts.dt.tz_convert("America/New_York").dt.as_unit("ns")),
    "no zone": lambda: SHUFFLED.assign(ts=SHUFFLED.ts.dt.tz_localize(None).dt.as_unit("s")),
    "mixed zones": lambda: SHUFFLED.assign(
        ts=[one.tz_convert(f"Etc/GMT+{one.second}" if one.second < 9 else "UTC") for one in SHUFFLED.ts]
    ),
    "categories": lambda: SHUFFLED.astype("category"),
    "objects": lambda: SHUFFLED.astype(object),
    "nullable": lambda: SHUFFLED.convert_dtypes(),
    "backed by Arrow": lambda: SHUFFLED.convert_dtypes(dtype_backend="pyarrow"),
    "float ids": lambda: SHUFFLED.astype({"session": float}),
    "an index": lambda: SHUFFLED.set_index(["session", "ts"]),
    "an index that is a column too": lambda: SHUFFLED.set_index("session", drop=False),
    "times as an unnamed index": lambda: SHUFFLED.set_index("ts").rename_axis(None),
    "odd columns": lambda: SHUFFLED.assign(
        odd=(ODD * len(CLICKS))[: len(CLICKS)], z=1j, tags=[["a"]] * len(CLICKS)
    ).rename(columns={"z": 7}),
    "Polars": lambda: polars.from_pandas(SHUFFLED),
    "lazy Polars with categories": lambda: (
        polars.from_pandas(SHUFFLED)
        .lazy()
        .cast({"item": polars.Categorical, "device": polars.Enum(["desk", "phone"]), "session": polars.UInt16})
    ),
    "Arrow": lambda: pyarrow.Table.from_pandas(SHUFFLED),
    "Arrow with views": lambda: pyarrow.table(polars.from_pandas(SHUFFLED)),
    "Arrow in chunks": lambda: in_chunks(SHUFFLED),
    "DuckDB": lambda: duckdb.from_arrow(pyarrow.Table.from_pandas(SHUFFLED)),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_gives_what_the_command_gives_for_its_file(name, of_the_command):
    analysis = clickmine.mine(TABLES[name](), segments=["device"])
    found = analysis.sessions(PATTERN)
    assert analysis.count(PATTERN) == len(LEFT)
    assert isinstance(found, polars.DataFrame if "Polars" in name else pandas.DataFrame)
    for column in CLICKS.columns:
        assert found[column].to_list() == CLICKS[CLICKS.session.isin(LEFT)][column].to_list()
    assert analysis.snapshot().to_dict() == of_the_command


IDS = {
    "int32": lambda ids: ids.astype("int32"),
    "Int64": lambda ids: (ids + 2**62).astype("Int64"),
    "uint64": lambda ids: ids.astype("uint64") + 2**63,
    "category": lambda ids: ids.map("s{}".format).astype("category"),
    "digits": lambda ids: ids.map("{:05}".format),
    "padded": lambda ids: ids.map(" {}.0".format),
    "UUID": lambda ids: ids.map(lambda one: uuid.UUID(int=one + 1)),
    "bytes": lambda ids: ids.map(lambda one: uuid.UUID(int=one + (255 << 120)).bytes),
    "mixed": lambda ids: ids.map(lambda one: one if one % 2 else f"s{one}"),
    "huge": lambda ids: ids.map(lambda one: one + 10**30),
}


@pytest.mark.parametrize("name", IDS)
def test_ids_come_back_as_they_were(name):
    clicks = CLICKS.assign(session=IDS[name](CLICKS.session))
    before = clicks.copy()
    found = clickmine.mine(clicks.rename(columns={"session": "visit_id"})).sessions(PATTERN)
    pandas.testing.assert_series_equal(found.session, clicks.session[CLICKS.session.isin(LEFT)], check_index=False)
    pandas.testing.assert_frame_equal(clicks, before)


@pytest.mark.parametrize("spelt", [int, "{:04}".format], ids=["numbers", "text"])
@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_the_ids_of_files_come_back_too(tmp_path, kind, spelt):
    clicks = SHUFFLED.assign(session=SHUFFLED.session.map(spelt))
    for number, part in enumerate((clicks[:900], clicks[900:])):
        options = {"orient": "records", "lines": True, "date_format": "iso"} if kind == "jsonl" else {"index": False}
        getattr(part, f"to_{kind.removesuffix('l')}")(tmp_path / f"{number}.{kind}", **options)
    analysis = clickmine.mine(tmp_path / f"*.{kind}")
    with pytest.raises(ValueError, match="would overwrite"):
        analysis.to_html(tmp_path / f"0.{kind}")
    assert analysis.sessions(PATTERN).session.unique().tolist() == list(map(spelt, LEFT))


def test_ids_hold_through_keys_windows_periods_conditions_and_collapsed_repeats():
    clicks = SHUFFLED.assign(shop=SHUFFLED.session % 2)
    settings = {"since": START + timedelta(hours=1), "where": {"device": "desk"}, "collapse_repeats": True}
    analysis = clickmine.mine(clicks, key="shop", window=40, **settings)
    held = [place for place in range(6, 300) if place % 2 and DEVICES[place] == "desk"][-40:]
    found = analysis.sessions(PATTERN, key=1).groupby("session").item.agg(list).to_dict()
    assert found == {place: [item for item, _ in groupby(SESSIONS[place])] for place in held if place in LEFT}
    with pytest.raises(ValueError, match="there are 2 keys"):
        analysis.snapshot()


def test_an_id_of_two_fields_gives_both_and_a_silence_makes_two_sessions():
    rows = [(7, 1, "a", 0), (7, 1, "a", 9000), (7, 2, "a", 9001), (8, 1, "b", 9002)]
    clicks = pandas.DataFrame(rows, columns=["user", "visit", "page", "time"]).eval("time = time + 1714521600")
    found = clickmine.mine(clicks, session=["user", "visit"], session_gap=timedelta(hours=1)).sessions("a")
    assert found[["session", "user", "visit", "number"]].values.tolist() == [
        ["7:1", 7, 1, 1],
        ["7:1", 7, 1, 2],
        ["7:2", 7, 2, 3],
    ]


def test_a_click_that_joins_its_users_session_gets_that_id():
    clicks = pandas.DataFrame(
        {"session": pandas.array([5, None], "Int64"), "user": 9, "item": ["a", "b"], "ts": 1714521601}
    )
    assert clickmine.mine(clicks, user="user").sessions("a b").session.tolist() == [5, 5]


@pytest.mark.parametrize("make", [lambda one: one, polars.from_pandas, lambda one: one.astype(object)])
def test_rows_with_missing_values_are_left_out_and_counted(make):
    gaps = pandas.concat([CLICKS[:3].assign(**{name: None}) for name in ("session", "item", "ts")]).astype(
        {"session": float, "ts": CLICKS.ts.dtype, "item": "str"}
    )
    clicks = pandas.concat([gaps, CLICKS.assign(device=CLICKS.device.where(CLICKS.session > 9))])
    with pytest.warns(UserWarning, match="left out 3 of the rows") as warned:
        analysis = clickmine.mine(make(clicks), segments="device")
    assert len(warned) == 3 and {one.filename for one in warned} == {__file__}
    assert analysis.count("!purchase") == len(places_with("!purchase", SESSIONS))
    assert analysis.compare("device=").first.sessions == 10


LISTS = {
    "grouped": lambda: (CLICKS.groupby("session").agg(list), {"segments": "device"}),
    "grouped by Polars": lambda: (polars.from_pandas(CLICKS).group_by("session").all(), {"segments": "device"}),
    "a series": lambda: (CLICKS.groupby("session").item.agg(tuple), {}),
    "by position": lambda: (pyarrow.table({"pages": SESSIONS, "size": list(map(len, SESSIONS))}), {}),
    "by label": lambda: (pandas.DataFrame({"trail": SESSIONS, "n": 1})[::-1], {"item": "trail"}),
}


@pytest.mark.parametrize("name", LISTS)
def test_a_column_of_lists_holds_whole_sessions(name):
    table, settings = LISTS[name]()
    found = clickmine.mine(table, **settings).sessions(PATTERN)
    rows = sorted(zip(found["session"].to_list(), found["item"].to_list(), strict=True), key=lambda row: row[0])
    assert rows == [(place, item) for place in LEFT for item in SESSIONS[place]]
    assert "segments" not in settings or found["device"].to_list() == [DEVICES[place] for place, _ in rows]


def test_gaps_in_lists_and_times_that_are_not_a_number_are_missing_values_too():
    with pytest.warns(UserWarning, match="left out 1 of the"):
        assert clickmine.mine(pandas.DataFrame({"items": [["a", None, "b"], ["a"]]})).count("a b") == 1
    clicks = polars.DataFrame({"session": 1, "item": [7, 8], "ts": [1.7e9, float("nan")]})
    with pytest.warns(UserWarning, match="left out 1 of the rows: no time"):
        assert clickmine.mine(clicks.cast({"session": polars.Int128})).sessions(7)["item"].to_list() == ["7"]


def test_fields_within_dicts_of_mixed_types():
    properties = [{"page": item, "extra": ODD[place % 2]} for place, item in enumerate(CLICKS["item"])]
    clicks = CLICKS.drop(columns="item").assign(properties=properties)
    assert clickmine.mine(clicks).count(PATTERN) == len(LEFT)


def test_around_is_a_recount_and_agrees_with_the_flow():
    analysis = clickmine.mine(CLICKS)
    runs = [[None, *(item for item, _ in groupby(session)), None] for session in SESSIONS]
    for row in analysis.snapshot().to_dict()["transitions"]["patterns"]:
        found = analysis.around(item := row["items"][0])
        before, after = (
            Counter(run[at + by] for run in runs for at in range(len(run)) if run[at] == item) for by in (-1, 1)
        )
        assert (
            (found.entries, found.exits) == (before.pop(None, 0), after.pop(None, 0)) == (row["entries"], row["exits"])
        )
        assert (found.before, found.after, found.count, found.visits) == (before, after, row["count"], row["visits"])
        assert found.to_dict()["after"][: len(row["after"])] == row["after"]
        assert found.to_pandas().groupby("side")["count"].sum().tolist() == [found.visits] * 2


def test_a_pattern_that_nothing_contains_gives_a_warning_and_an_empty_frame():
    analysis = clickmine.mine(CLICKS)
    with pytest.warns(UserWarning, match="'crat' was never seen.*did you mean 'cart'"):
        found = analysis.sessions("crat")
    assert found.empty and found.session.dtype == "int64"
    with pytest.raises(ValueError, match="did you mean 'cart'"):
        analysis.around("crat")


def test_the_report_is_inline_names_its_source_and_keeps_users_text_as_text(tmp_path):
    evil = '"></iframe></script><img src=x>'
    with pytest.warns(UserWarning):
        analysis = clickmine.mine(CLICKS.replace("cart", evil), goals="bought")
    analysis.to_html(tmp_path / "report.html")
    (inline,) = re.fullmatch(
        r'<iframe [^<>]*sandbox="allow-scripts"[^<>]* srcdoc="([^"<>]*)"></iframe>', analysis._repr_html_()
    ).groups()
    page = (tmp_path / "report.html").read_text()
    assert html.unescape(inline) == page == analysis.to_html()
    assert "the data frame" in page and "'bought' was never seen" in page
    for shown in (page, analysis.around(evil)._repr_html_(), analysis.compare(f"'{evil}'")._repr_html_()):
        assert "<img src=x" not in shown


def test_the_inline_report_works_within_its_frame(tmp_path):
    (notebook := tmp_path / "notebook.html").write_text("<meta charset=utf-8>" + clickmine.mine(CLICKS)._repr_html_())
    with browser_page(notebook.as_uri()) as page:
        report = page.frame_locator("iframe")
        report.get_by_text("Funnel to purchase").first.wait_for()
        report.get_by_role("tab", name="Flow").click()
        assert report.get_by_role("tab", name="Flow").get_attribute("aria-selected") == "true"


@pytest.mark.parametrize(
    ("source", "settings", "kind", "cause"),
    [
        (CLICKS, {"goal": "cart"}, ValueError, "no setting 'goal'; did you mean 'goals'"),
        (CLICKS, {"item": "itme"}, clickmine.ClickmineError, "no column 'itme' for item="),
        (CLICKS.assign(ts="soon"), {}, clickmine.ClickmineError, "position 0: .*skip_bad_rows=True"),
        (CLICKS.rename(columns={"item": "what"}), {}, clickmine.ClickmineError, "looks like the item; set item="),
        (CLICKS[:0], {}, clickmine.ClickmineError, "has no sessions"),
        (CLICKS, {"min_support": 2}, ValueError, "min_support"),
        ("nowhere.csv", {}, clickmine.ClickmineError, "there is no file"),
        (SESSIONS, {}, TypeError, "not a list"),
    ],
)
def test_an_error_names_the_cause_and_the_keyword(source, settings, kind, cause):
    with pytest.raises(kind, match=cause):
        clickmine.mine(source, **settings)


def test_floats_that_have_lost_digits_are_pointed_out():
    with pytest.warns(UserWarning, match="too large to be exact"):
        clickmine.mine(CLICKS.assign(session=CLICKS.session + 2.0**60))


def test_pandas_and_polars_are_optional_and_the_command_imports_no_arrow(tmp_path):
    CLICKS.to_csv(path := tmp_path / "clicks.csv", index=False)
    program = f"""if True:
        import sys
        class Without:
            def find_spec(name, *_):
                if name in ("pandas", "polars"):
                    raise ModuleNotFoundError(name)
        sys.meta_path.insert(0, Without)
        import clickmine, clickmine.cli.app
        assert not {{"pyarrow", "duckdb", "clickmine.analysis.compare"}} & sys.modules.keys()
        print(clickmine.mine({str(path)!r}).sessions({PATTERN!r})["session"].unique().to_pylist())"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=300)
    assert done.stdout.strip() == str(LEFT), done.stderr
