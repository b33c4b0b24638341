"""From the first release's own worker, taken from git, to this one."""

import os
import subprocess

import pytest

from clickmine.ingest.shop import shop_sessions
from tests.broker.app import eventually
from tests.broker.test_sessions import HOUR, now
from tests.docs import ROOT
from tests.ingest.reading import described
from tests.needs import lacking, program
from tests.pipeline.driver import Driver

FIRST_RELEASE = "437a09e"
MINING = {"window": 60, "step": 20, "sequences": False, "decay": "none", "snapshot_interval": "1h"}
KEYS = ["eu", "asia"]  # one in each shuffle partition


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """Its environment. Its kernels are not optimised, so that they compile sooner."""
    folder = tmp_path_factory.mktemp("first-release")
    archive = subprocess.run([program("git"), "archive", FIRST_RELEASE, "worker"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        lacking(f"this checkout lacks the commit {FIRST_RELEASE}")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    kernels = {"NUMBA_OPT": "0", "NUMBA_BOUNDSCHECK": "0", "NUMBA_CACHE_DIR": str(folder)}
    return os.environ | {"PYTHONPATH": str(folder / "worker")} | kernels


def formats_in(app, role):
    latest = {(one.partition(), one.key() or one.offset()): one.value() for one in app.read(role)}
    return {value[0] for value in latest.values() if value}


def assert_whole(published, key, sessions):
    """Each step once, with the right count of each item."""
    assert [one["window"]["total"] for one in published[key]] == list(range(20, len(sessions) + 1, 20))
    for snapshot in published[key]:
        window = sessions[: snapshot["window"]["total"]][-MINING["window"] :]
        rows = snapshot["itemsets"]["patterns"]
        assert rows and all(row["count"] == sum(set(row["items"]) <= set(one) for one in window) for row in rows)


def test_windows_and_open_sessions_are_whole_after_an_upgrade(new_app, old):
    app, sessions = new_app(input_partitions=1, partitions=1, **MINING), shop_sessions(120)

    def send(key, first, end, part=slice(None), **options):
        clicks = ((f"s{number:03}", item) for number in range(first, end) for item in sessions[number][part])
        app.send(({"session": name, "item": item, "device": "x"} for name, item in clicks), key, **options)

    long_ago = now() - 10 * HOUR
    for key in KEYS:
        send(key, 0, 80, timestamp=long_ago)
    for key in KEYS:
        send(key, 100, 120, slice(1))
    worker = app.start(env=old)
    app.await_totals(dict.fromkeys(KEYS, 80), 300)
    eventually(lambda: worker.metric("open_sessions") == 40, "the open sessions")
    worker.stop()
    assert formats_in(app, "state") == {1}
    for key in KEYS:
        send(key, 100, 120, slice(1, None))
        app.send_sessions(sessions[80:100], key)
    worker = app.start(segments=["device"])
    published = app.await_totals(dict.fromkeys(KEYS, 100))
    worker.stop()
    assert formats_in(app, "state") == {2}
    assert "format version 2, and this release reads 1; run the release that wrote it" in app.start(env=old).error()

    # The open sessions would end in half an hour, so a driver with a clock of its own takes over.
    driver = Driver({app.input: 1}, window=100)
    driver.state = {key: value for key, value in {one.key(): one.value() for one in app.read("state")}.items() if value}
    driver.now = now() + HOUR
    driver.restart()
    driver.fall_quiet()
    for key in KEYS:
        assert_whole(published, key, sessions[:100])
        found = described([driver.task.state.windows.sessions_of(key)])
        assert found.sessions[-80:-20] == sessions[40:100] and sorted(found.sessions[-20:]) == sorted(sessions[100:])
        assert found.segments == [{}] * (len(found.sessions) - 20) + [
            {"device": "x"} if len(one) > 1 else {} for one in found.sessions[-20:]
        ]


def test_a_rolling_upgrade_loses_and_doubles_nothing(new_app, old):
    app, sessions = new_app(input_partitions=2, **MINING), shop_sessions(200)

    def send(first, end):
        for partition, key in enumerate(KEYS):
            app.send(({"items": session} for session in sessions[first:end]), key, partition=partition)

    first, second = app.start(env=old), app.start(env=old)
    send(0, 50)
    app.await_totals(dict.fromkeys(KEYS, 40), 300)
    second.expected_to_run = False
    send(50, 90)
    first.kill()
    app.start()
    for start in range(90, 150, 10):
        send(start, start + 10)
    assert "format version 2" in second.error()
    send(150, 200)
    app.start()
    published = app.await_totals(dict.fromkeys(KEYS, 200))
    for key in KEYS:
        assert_whole(published, key, sessions)
