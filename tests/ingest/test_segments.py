"""Segments and the time between clicks, from files."""

import json

import pytest

from clickmine.ingest.files.click_file import open_file
from clickmine.ingest.files.settings import FileSettings
from clickmine.ingest.settings import InputSettings
from clickmine.kafka.sender import click_records, session_records
from clickmine.model.errors import ClickmineError, SettingsError
from clickmine.pipeline import sorting
from clickmine.pipeline.offline import sessions_of, with_visitors_joined
from tests.ingest.reading import read

START = 1_700_000_000_000


def written(tmp_path, *records):
    (path := tmp_path / "clicks.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def click(session, item, seconds, **fields):
    return {"session": session, "item": item, "ts": START + round(1000 * seconds), **fields}


@pytest.mark.parametrize("spilled", [False, True])
def test_a_session_takes_the_first_value_of_each_segment(tmp_path, monkeypatch, spilled):
    monkeypatch.setattr(sorting, "MOST_HELD_BYTES", 0 if spilled else 1 << 20)
    path = written(
        tmp_path,
        click("s", "c", 9, device="desktop", geo={"country": "PT"}),
        click("s", "a", 1, device=" "),
        click("s", "b", 5, device="mobile"),
        click("t", "a", 20, device=True, geo={"country": ["PT"]}),
        click("u", "a", 30, device="x" * 500, geo="none"),
        {"items": ["a", "b"], "ts": START + 40_000, "device": 7},
    )
    found = read(path, segments=["device", 'my "country"=geo.country'])
    assert found.segments == [
        {"device": "mobile", 'my "country"': "PT"},
        {"device": "true"},
        {"device": "x" * 100},
        {"device": "7"},
    ]
    assert found.pauses == [[0, 4, 4], [0], [0], [-1, -1]]


def test_pauses_add_up_to_the_distance_also_without_repeats(tmp_path):
    path = written(tmp_path, *(click("s", item, 0.6 * turn) for turn, item in enumerate("aaaabbbbbbc")))
    assert sum(read(path).pauses[0]) == 6
    assert read(path, collapse_repeats=True).pauses == [[0, 2, 4]]


@pytest.mark.parametrize("times", [{}, {"ts": "2024-05-01"}])
def test_clicks_without_a_time_of_day_have_no_pauses(tmp_path, times):
    assert read(written(tmp_path, *({"session": "s", "item": item} | times for item in "ab"))).pauses[0][1] == -1


@pytest.mark.parametrize(
    ("segments", "cause"),
    [
        (list("abcdefghi"), "at most 8"),
        (["a=x", "a=y"], "two are named 'a'"),
        (["@key"], "NAME=@key"),
        (["a="], "read"),
    ],
)
def test_bad_segments_are_refused(segments, cause):
    with pytest.raises(SettingsError, match=cause):
        InputSettings.of(segments=segments)


def test_a_segment_that_the_file_lacks_does_not_pass_in_silence(tmp_path):
    assert (
        "no row has a value for the segment 'devise'"
        in read(written(tmp_path, click("s", "a", 0, device="x")), segments=["devise"]).notes
    )
    (table := tmp_path / "clicks.csv").write_text("session,item,device\ns,a,x\n")
    with pytest.raises(ClickmineError, match=r"no column 'devise' for --segments.*did you mean 'device'"):
        read(table, segments=["devise"])


@pytest.mark.parametrize("wrong", [[0, 1], [1, 2, 3], [0, -1, 2], [0, 1.5, 2], [0, 1, 1 << 70], "0,1,2", [0, None, 1]])
def test_a_whole_session_may_give_its_pauses(tmp_path, wrong):
    records = [{"items": ["a", "noise", "b"], "pauses": pauses} for pauses in ([0, 5, 7], wrong)]
    assert read(written(tmp_path, *records), drop=["noise"]).pauses == [[0, 12], [-1, -1]]


@pytest.mark.parametrize("as_clicks", [False, True])
def test_what_replay_sends_reads_back_with_segments_pauses_and_visitors(tmp_path, as_clicks):
    path = written(
        tmp_path,
        click("s", "cart", 1, user="ann", geo={"country": "PT"}),
        click("t", "cart", 2),
        click(None, "purchase", 9, user="ann"),
    )
    settings = {"user": "user", "segments": ["geo.country"]}
    expected = read(path, **settings)
    with open_file(str(path), InputSettings.of(**settings), FileSettings.of()) as file:
        batches = (
            map(click_records, with_visitors_joined(file, "")) if as_clicks else map(session_records, sessions_of(file))
        )
        sent = [value for records in batches for _, value in records]
    found = read(written(tmp_path, *sent), segments=["`geo.country`"])
    assert found.sessions == expected.sessions == [["cart"], ["cart", "purchase"]]
    assert (found.segments, found.pauses) == ([{}, {"geo.country": "PT"}], [[0], [0, 8]])
