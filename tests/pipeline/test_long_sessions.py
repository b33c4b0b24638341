"""With `max_session_clicks`, every way in mines as if the longer sessions had never come, and counts them."""

import json

import pytest
from prometheus_client import REGISTRY

import clickmine
from clickmine import Miner
from tests.cli import running
from tests.mining.hostile import window_of
from tests.pipeline.driver import MINUTE, START, Driver

MOST = 8
SESSIONS = window_of("forty crawlers that skip a few", pages=300)
SHORTER = [session for session in SESSIONS if len(session) <= MOST]
LEFT_OUT = len(SESSIONS) - len(SHORTER)
MINED = ("frequent_items", "itemsets", "sequences", "negative_sequences")


def mined(snapshot):
    return snapshot["window"]["total"], [snapshot[name] for name in MINED]


def skipped():
    return REGISTRY.get_sample_value("clickmine_skipped_total", {"cause": "long_session"}) or 0


def test_a_miner_keeps_each_time_segment_and_pause_with_its_session():
    def columns(sessions):
        ends = [START + SESSIONS.index(one) * MINUTE for one in sessions]
        return sessions, ends, [{"size": len(one) % 3} for one in sessions], [list(range(len(one))) for one in sessions]

    assert {MOST, MOST + 1} <= set(map(len, SESSIONS))
    settings = {"window": 100, "step": 70, "goals": ["cart"], "max_session_clicks": MOST}
    limited, plain = Miner(**settings), Miner(**settings)
    unique = list(map(list, dict.fromkeys(map(tuple, SESSIONS))))
    shorter = [one for one in unique if len(one) <= MOST]
    limited.extend(*columns(unique)), plain.extend(*columns(shorter))
    assert limited.snapshot().to_json() == plain.snapshot().to_json()
    assert (limited.left_out, plain.left_out) == (len(unique) - len(shorter), 0)


def test_a_refused_batch_counts_nothing_and_stays_as_it_was():
    miner, batch = Miner(max_session_clicks=1), [["a", "b"], [1]]
    with pytest.raises(TypeError):
        miner.extend(batch)
    assert (miner.left_out, batch) == (0, [["a", "b"], [1]])


def test_mine_says_how_many_it_left_out(tmp_path):
    (path := tmp_path / "sessions.jsonl").write_text("".join(json.dumps({"items": one}) + "\n" for one in SESSIONS))
    (expected,) = Miner(window=len(SHORTER), step=len(SHORTER), decay="none").extend(SHORTER)
    done = running.clickmine("mine", path, "--json", "--max-session-clicks", MOST)
    assert mined(running.lines_of(done)[0]) == mined(expected.to_dict())
    assert f"Skipped {LEFT_OUT}: sessions with more clicks than --max-session-clicks." in done.stderr
    analysis = clickmine.mine(path, max_session_clicks=MOST)
    assert mined(analysis.snapshot().to_dict()) == mined(expected.to_dict())
    assert any(note.startswith(f"Skipped {LEFT_OUT}:") for note in analysis.notes)


def test_mine_names_the_setting_when_it_leaves_nothing(tmp_path):
    (path := tmp_path / "sessions.jsonl").write_text('{"items": ["a", "b"]}\n')
    with pytest.raises(Exception, match="no sessions that are short enough; raise max_session_clicks"):
        clickmine.mine(path, max_session_clicks=1)


def test_the_worker_counts_them_once_and_never_stores_them():
    driver, before = Driver(window=100, step=50, max_session_clicks=MOST), skipped()
    for first in range(0, len(SESSIONS), 90):
        driver.send_sessions(SESSIONS[first : first + 90])
        driver.restart()
    expected = Miner(window=100, step=50).extend(SHORTER)
    assert list(map(mined, driver.published()["all"])) == [mined(one.to_dict()) for one in expected]
    assert skipped() - before == LEFT_OUT
    assert not any(b"catalogue" in record for record in driver.state.values())


@pytest.mark.parametrize("window", [10, "1000d"])
def test_the_worker_measures_a_session_of_clicks_after_its_repeats_collapse(window):
    watching = {"window": window, "watch": ["a"], "max_session_clicks": 2}
    driver, before = Driver(reading={"collapse_repeats": True}, task={"matches": True}, **watching), skipped()
    clicks = [(session, item) for session, items in (("reloads", "aaab"), ("crawler", "abc")) for item in items]
    driver.send(
        [
            (("clicks", 0), START + at, None, {"session": session, "item": item, "ts": START + at})
            for at, (session, item) in enumerate(clicks)
        ]
    )
    driver.fall_quiet()
    assert driver.sessions() == {"all": [["a", "b"]]}
    assert ([match["session"] for match in driver.matches], skipped() - before) == (["reloads"], 1)
