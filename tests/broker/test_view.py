"""The live page says whether it is live, and outlasts a missing topic, a reset and a broker's restart."""

import sys
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from clickmine import Miner
from clickmine.ingest.shop import shop_sessions
from tests.broker.app import PATIENCE, App, WorkerProcess
from tests.broker.jars import JarCluster
from tests.cli.running import clickmine
from tests.report.browser import browser_page, choose_key

SESSIONS = shop_sessions(300)
SETTINGS = {"window": 200, "step": 100, "goals": ["checkout"]}


def where(app):
    return "--bootstrap", app.bootstrap, "--app-id", app.id


def start_view(app):
    app.workers.append(viewer := WorkerProcess([sys.executable, "-m", "clickmine", "view", *where(app), "--port", "0"]))
    return viewer.await_log(r"http://127\.0\.0\.1:\d+/")[0]


def await_text(page, selector, text):
    expect(page.locator(selector)).to_contain_text(text, timeout=1000 * PATIENCE)


def test_it_waits_for_the_topic_notices_a_dead_worker_and_survives_a_reset(new_app):
    app = new_app(**SETTINGS)
    url = start_view(app)
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(urllib.request.Request(url, headers={"Host": "other.example"}))
    with browser_page(url) as page:
        await_text(page, ".banner", f"There is no topic {app.topic('patterns')} yet")
        worker = app.start()
        await_text(page, ".empty", "A worker runs, but has published nothing yet")
        app.send_sessions(SESSIONS)
        await_text(page, ".coverage", "The last 200 of 300 sessions")
        app.send([b"no snapshot"], "shop", app.topic("patterns")), app.send_sessions(SESSIONS[:100], "<b>other")
        choose_key(page, "<b>other")
        await_text(page, ".coverage", "still filling")
        assert page.inner_text("#status") == "Live"

        worker.kill()
        await_text(page, "#status", "No worker")
        clickmine("reset", *where(app), "--yes")
        await_text(page, "#status", "Waiting")
        assert "sessions" not in page.inner_text("main")
        app.start(step=50)
        await_text(page, "#status", "Live")
        choose_key(page, "shop")
        page.get_by_role("tab", name="Items").click()
        page.locator(".patterns .row").first.click()
        expect(page.locator(".dot")).to_have_count(6, timeout=1000 * PATIENCE)
    app.check_workers()


def test_it_survives_a_restart_of_the_broker(kafka_jars):
    """To say "No worker" takes an answer from the groups' coordinator, just as "Live" does."""
    first, second, third = (snapshot.to_json() for snapshot in Miner(**SETTINGS).extend(SESSIONS))
    with JarCluster() as cluster, App(cluster.bootstrap, 0) as app:
        app.create(topic := app.topic("patterns"), 2), app.send([first, second], "all", topic)
        with browser_page(start_view(app)) as page:
            await_text(page, "#status", "No worker"), await_text(page, ".coverage", "200 sessions")
            cluster.kill(0)
            await_text(page, "#status", "Kafka is away")
            assert "200 sessions" in page.inner_text(".coverage")
            cluster.start(0), app.send([third], "all", topic)
            await_text(page, ".coverage", "The last 200 of 300 sessions"), await_text(page, "#status", "No worker")
        app.check_workers()
