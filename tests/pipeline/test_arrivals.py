"""Wrong record timestamps, and inputs that change, split no session."""

import json
import random
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickmine.ingest.records.decoder import Decoder
from clickmine.ingest.settings import InputSettings
from clickmine.pipeline.formats.shuffle import Shuffle
from clickmine.pipeline.outbox import Outbox
from clickmine.pipeline.route import Router
from clickmine.pipeline.routing.announcer import Inputs
from clickmine.pipeline.routing.records import Records
from clickmine.telemetry import logs
from tests.pipeline.arrivals_twin import twin_arrivals
from tests.pipeline.driver import DAY, MINUTE, START, Driver

HOUR, NOW = 60 * MINUTE, START + 100 * DAY
A, B = ("web", 0), ("app", 0)


def new_router():
    return Router(Decoder(InputSettings.of()), 1, 30 * MINUTE * 1000)


def route(router, rows, now=NOW, unfinished=(), counts=None):
    """Each row is a source, a timestamp and a value. Gives the shuffle records."""
    sources, outbox = list(dict.fromkeys(row[0] for row in rows)), Outbox()
    router.clocks = dict.fromkeys(sources, 0) | router.clocks
    values = [json.dumps(value).encode() for *_, value in rows]
    stamps, codes = (np.array(column, int) for column in ([r[1] for r in rows], [sources.index(r[0]) for r in rows]))
    records = Records(values, [None] * len(rows), stamps, sources, codes, rows)
    router.route(records, now * 1000, outbox, unfinished)
    router.flush(Inputs(counts or {}, now * 1000), now * 1000, outbox)
    return [record.value for record in outbox.records]


def arrivals_in(records):
    batches = filter(None, (Shuffle.from_record(record).clicks for record in records))
    return {item: at // 1000 for one in batches for item, at in zip(one.items.values(), one.arrivals, strict=True)}


@given(st.integers(0, 2**32))
def test_arrivals_are_the_twins_however_a_backlog_is_read_or_restarted(seed):
    rng, unread, expected = random.Random(seed), {}, {}
    for source in (A, B):
        moment, stamps, size = START, [], rng.choice([5, 60, 1500])
        while len(stamps) < size:
            moment += rng.choices([0, 900, 40_000, 8 * HOUR], [50, 50, 2, 0.3])[0]
            stamps += [moment + rng.choices([0, HOUR, -HOUR, 999 * DAY], [90, 2, 2, 1])[0]] * rng.choice([1, 1, 4])
        unread[source] = [(source, stamp, {"session": 1, "item": f"{source}{at}"}) for at, stamp in enumerate(stamps)]
        arrivals = twin_arrivals([min(stamp, NOW) for stamp in stamps])
        expected |= {row[2]["item"]: arrival for row, arrival in zip(unread[source], arrivals, strict=True)}
    router, found = new_router(), []
    while unfinished := [source for source in unread if unread[source]]:
        rows = []
        for source in rng.choices(unfinished, k=3):
            size = rng.choice([1, 7, 400])
            rows, unread[source] = rows + unread[source][:size], unread[source][size:]
        found += route(router, rows, unfinished=unfinished)
        if rng.random() < 0.1:  # only the clocks, and the offsets of what was held, outlast a restart
            before, router = router, new_router()
            router.clocks = before.clocks
            unread |= {source: [*held.origins, *unread[source]] for source, held in before.held.items()}
    assert arrivals_in(found + route(router, [])) == expected


def carts(count, seconds_apart, timed=True):
    """Each is paid ten minutes on, in the other partition."""
    rows = []
    for number in range(count):
        for step, item in enumerate(["cart", "pay"]):
            moment = START + 1000 * seconds_apart * number + 10 * MINUTE * step
            click = {"session": number, "item": item} | ({"ts": moment} if timed else {})
            rows.append((("clicks", (number + step) % 2), moment, None, click))
    return sorted(rows, key=lambda row: row[1])


def sessions_of(rows):
    driver = Driver({"clicks": 2}, step=10_000)
    driver.send(rows)
    driver.fall_quiet()
    return driver.sessions()["all"]


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize(
    ("seconds_apart", "strays"),
    [(1, [0]), (1, [700, 2500]), (300, [900]), (1, range(1500, 2300)), (1, range(0, 3990, 5))],
    ids=["the first", "two", "among few", "a run", "a steady share"],
)
@pytest.mark.parametrize("ahead", [3 * HOUR, 999 * DAY])
def test_records_dated_ahead_split_no_session(seconds_apart, strays, ahead, timed):
    rows = carts(2000, seconds_apart, timed)
    for at in strays:
        rows[at] = (rows[at][0], rows[at][1] + ahead, *rows[at][2:])
    sessions = sessions_of(rows)
    # Without its own time, a stray has no known place in its session.
    assert [one if timed else sorted(one) for one in sessions] == [["cart", "pay"]] * 2000


@pytest.mark.parametrize(
    ("wrong", "timed"),
    [(lambda _: 0, True), (lambda _: -1, True), (lambda at: at - START, True), (lambda at: at // 1000, False)],
    ids=["zero", "none", "uptime", "seconds"],
)
def test_a_partition_in_1970_joins_the_others_sessions(wrong, timed, caplog, monkeypatch):
    monkeypatch.setattr(logs, "_last_warned", {})
    rows = [(source, wrong(at) if source[1] else at, *rest) for source, at, *rest in carts(300, 60, timed)]
    assert sessions_of(rows) == [["cart", "pay"]] * 300
    assert "clicks[1] has records with no timestamp" in caplog.text


def test_a_whole_sessions_time_is_its_own_capped_at_its_records():
    given_times = [(START, START - DAY), (START + 1, START + DAY), (START + 2, None), (START + DAY, None)]
    given_times += [(0, None), (START + 3, START + 3)]
    records = route(new_router(), [(A, stamp, {"items": ["a"], "ts": own}) for stamp, own in given_times])
    (sessions,) = filter(None, (Shuffle.from_record(record).sessions for record in records))
    assert (sessions.times // 1000 - START).tolist() == [-DAY, 1, 2, 3, 3, 3]


class Fleet:
    """Workers with inputs of their own, and one key task that looks after each shuffle record."""

    def __init__(self):
        self.driver, self.routers, self.now = Driver(step=10_000), defaultdict(new_router), NOW

    def speak(self, name, counts, rows=(), quiet=()):
        self.now += 2000
        self.routers[name].clocks |= dict.fromkeys(quiet, self.now * 1000)
        for record in route(self.routers[name], list(rows), self.now, counts=counts):
            self.driver.task.receive(record, outbox := Outbox())
            self.driver.task.close_sessions(outbox)
        self.driver._deliver(Outbox())
        self.driver.restart()
        return self.driver.sessions()["all"]


def click(source, moment, session, item):
    return source, moment, {"session": session, "item": item}


def test_a_topic_added_by_a_rolling_restart_gives_whole_sessions():
    workers, both = Fleet(), {"web": 1, "app": 1}
    for number in range(40):
        for step, item in enumerate(["cart", "pay"]):
            workers.speak("old", {"web": 1}, quiet=[A])
            workers.speak("new", both, [click(B, START + number * HOUR + step, number, item)])
    assert workers.speak("new", both, quiet=[B]) == [["cart", "pay"]] * 40


@pytest.mark.parametrize("gone", [B, ("web", 1)], ids=["a topic", "a partition"])
def test_what_leaves_the_input_holds_sessions_while_any_worker_names_it_and_then_no_more(gone):
    workers, before = Fleet(), {"web": 1} | {gone[0]: gone[1] + 1}
    workers.speak("old", before, [click(gone, START, "s", "cart")])
    for _ in range(30):
        assert not workers.speak("old", before) + workers.speak("new", {"web": 1}, quiet=[A])
    workers.now += HOUR  # an outage that silenced both
    assert not workers.speak("new", {"web": 1}, quiet=[A])
    workers.speak("old", before, [click(gone, START + 1, "s", "pay")])
    closed = [workers.speak("new", {"web": 1}, quiet=[A]) for _ in range(30)]
    assert not closed[15] and closed[-1] == [["cart", "pay"]]


def test_a_partition_that_is_read_again_from_its_start_takes_its_clock_back():
    workers = Fleet()
    workers.speak("before", {"web": 1}, quiet=[A])
    for step, item in enumerate(["cart", "pay"]):
        assert not workers.speak("after", {"web": 1}, [click(A, START + step, "s", item)])
    assert workers.speak("after", {"web": 1}, quiet=[A]) == [["cart", "pay"]]
