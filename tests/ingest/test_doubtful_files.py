"""Files that could be misread in silence."""

import pandas as pd
import pytest

import clickmine
from clickmine.model.errors import ClickmineError
from clickmine.pipeline.period import Period
from tests.ingest.reading import read


@pytest.fixture
def table(tmp_path):
    def saved(*rows, header="session,item,time", name="clicks.csv"):
        (tmp_path / name).write_text("\n".join([header, *rows]))
        return tmp_path / name

    return saved


@pytest.mark.parametrize(
    ("times", "warning"),
    [
        (["2024-03-01 10:00", "2024-03-01 10:00", "2024-03-01 09:59"], "falls from row to row"),
        (["2024-03-01 10:00"] * 3, "never changes within a session"),
        (["30", "5", "12"], "holds no dates"),
        (["2024-03-01 10:00", "2024-03-01 10:00", "2024-03-01 10:01"], None),
        (["2024-03-01 10:02", "2024-03-01 10:01", "2024-03-01 10:00"], None),
    ],
)
def test_a_time_that_may_give_the_wrong_order_is_named(table, times, warning):
    notes = read(table(*(f"a,page-{at},{time}" for at, time in enumerate(times)))).notes
    assert warning in notes if warning else "warning" not in notes


def test_a_column_that_counts_the_clicks_settles_ties(table):
    found = read(table("a,paid,1709287200,2", "a,cart,1709287200,1", header="session,item,time,hit"), order="hit")
    assert found.sessions == [["cart", "paid"]] and "warning" not in found.notes


@pytest.mark.parametrize("placeholder", ["0", "1900-01-01 00:00:00", "0001-01-01 00:00:00", "9999-12-31 23:59:59"])
def test_a_placeholder_among_dates_is_no_time(table, placeholder):
    path = table("a,home,2024-03-01 10:00:00", f"a,cart,{placeholder}", "a,paid,2024-03-01 10:01:00")
    with pytest.raises(ClickmineError, match=r"line 3: no time .* placeholder"):
        read(path)
    assert read(path, skip_bad_rows=True).sessions == [["home", "paid"]]


def test_pm_counts_though_the_format_has_hours_up_to_23(table):
    path = table("a,cart,03/01/2024 12:59 PM", "a,paid,03/01/2024 01:01 PM", "a,thanks,03/01/2024 13:02 PM")
    assert read(path, time_format="%m/%d/%Y %H:%M %p").sessions == [["cart", "paid", "thanks"]]


def test_the_advice_on_day_and_month_fits_the_file(table):
    path = table("a,home,3/1/2024 10:00", "b,home,3/13/2024 10:00")
    with pytest.raises(ClickmineError, match="'%d/%m/%Y %H:%M' or '%m/%d/%Y %H:%M'"):
        read(path)
    with pytest.raises(ClickmineError, match=r"other way round.* '%m/%d/%Y %H:%M'"):
        read(path, time_format="%d/%m/%Y %H:%M")


def test_snowflakes_times_are_read(table):
    path = table("a,paid,2024-03-01 10:00:00.500 -0800", "a,cart,2024-03-01 18:00:00.250 +0000")
    assert read(path).sessions == [["cart", "paid"]]


def test_a_stray_quote_swallows_no_rows(table):
    rows = ['a\t"Best monitors\t1709287200', "a\tcart\t1709287210", 'b\tmonitor 27"\t1709287220']
    with pytest.raises(ClickmineError, match="line 2: bad quoting: a quote is closed only on line 4"):
        read(table(*rows, header="session\titem\ttime"))


def test_a_click_is_never_taken_for_the_header(table):
    with pytest.raises(ClickmineError, match="has no header"):
        read(table("1,product,2024-03-01 10:01:00", header="1,home,2024-03-01 10:00:00"))


def test_a_databases_null_is_no_value_of_a_segment(table):
    path = table("a,home,\\N", "a,cart,DE", "b,home,NULL", "c,home,NA", header="session,item,country")
    assert read(path, segments=["country"]).segments == [{"country": "DE"}, {}, {"country": "NA"}]


def test_a_file_that_was_downloaded_twice_counts_once(table):
    paths = [table("a,cart,1709287200", name=name) for name in ("day.csv", "day (1).csv")]
    found = read(*paths, table("b,cart,1709287200", name="next.csv"))
    assert found.sessions == [["cart"], ["cart"]] and "day (1).csv, which is a copy of" in found.notes


@pytest.mark.parametrize(("short", "day"), [("2025", "2025-01-01"), ("2024-03", "2024-03-01")])
def test_a_period_may_begin_with_a_year_or_a_month(short, day):
    times = pd.to_datetime([day, day]).as_unit("us").to_numpy().astype(int) - [1, 0]
    assert Period(short, None).holds(times).tolist() == [False, True]


def test_grouped_rows_that_were_not_in_order_are_named():
    frame = pd.DataFrame({"session": "a", "item": ["paid", "cart"], "ts": [1709287260, 1709287200]})
    with pytest.warns(UserWarning, match="sort by time before grouping"):
        clickmine.mine(frame.groupby("session").agg(list))


def test_ids_that_a_narrow_float_has_rounded_are_named():
    frame = pd.DataFrame({"session": pd.Series([2**24 + 1, 2**24 + 3], dtype="float32"), "item": "home"})
    with pytest.warns(UserWarning, match="too large to be exact"):
        clickmine.mine(frame)
