"""Real Prometheus against a real worker under load."""

import json
import math
import os
import re
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request
from collections import Counter

import yaml

from clickmine.ingest.shop import Shop
from tests.broker.app import WorkerProcess, eventually
from tests.broker.jars import free_port
from tests.docs import ROOT
from tests.needs import program


class Prometheus:
    """It scrapes one worker twice, as if two namespaces had an install each. A rule's minute lasts `minute`."""

    def __init__(self, app, worker, folder, minute="1m"):
        self._address, target = f"127.0.0.1:{free_port()}", worker.url.removeprefix("http://")
        installs = [{"targets": [target], "labels": {"namespace": name}} for name in ("clickmine", "other")]
        rules = (ROOT / "deploy/prometheus/alerts.yml").read_text()
        (folder / "alerts.yml").write_text(re.sub(r"\b1m\b", minute, rules))
        configuration = {
            "global": {"scrape_interval": "500ms", "evaluation_interval": "1s"},
            "scrape_configs": [{"job_name": "clickmine", "static_configs": installs}],
            "rule_files": ["alerts.yml"],
        }
        (folder / "prometheus.yml").write_text(json.dumps(configuration))
        flags = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}"]
        app.workers.append(WorkerProcess([program("prometheus"), *flags, f"--web.listen-address={self._address}"]))

    def values(self, query):
        query = re.sub(r"\$job|\$namespace", "clickmine", query).replace("$__rate_interval", "30s")
        url = f"http://{self._address}/api/v1/query?" + urllib.parse.urlencode({"query": query})
        try:
            with urllib.request.urlopen(url) as answer:
                return [float(series["value"][1]) for series in json.load(answer)["data"]["result"]]
        except urllib.error.URLError:
            return []


def start_shop(app, *flags):
    shop = ["generate", "--bootstrap", app.bootstrap, "--topic", app.input, *flags]
    app.workers.append(WorkerProcess([sys.executable, "-m", "clickmine", *shop]))


def test_every_panel_gets_data_and_an_outage_fires_the_alert(new_app, tmp_path):
    app = new_app(session_gap="500ms", window=1000, watch=["cart !checkout"], goals=["paid"])
    values = Prometheus(app, worker := app.start(), tmp_path).values
    start_shop(app, "--outage-at", "0")
    panels = json.loads((ROOT / "deploy/grafana/dashboards/clickmine.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel.get("targets", ())]
    assert len(queries) > 25
    for query in queries:
        eventually(lambda query=query: any(map(math.isfinite, values(query))), query)
    eventually(lambda: values('ALERTS{alertname="ClickmineCartsAbandoned", alertstate="firing"}'), "the alert")
    checked = subprocess.run(
        [program("promtool"), "check", "metrics"], input=worker.metrics_text(), text=True, capture_output=True
    )
    assert checked.returncode == 0, checked.stderr
    scaler = yaml.safe_load((ROOT / "deploy/kubernetes/components/keda/scaled-object.yaml").read_text())
    query = scaler["spec"]["triggers"][0]["metadata"]["query"]
    assert len(values(query)) == 1 and values(query.replace("sum", "count")) == [2]  # a series for each stage


def test_an_episode_fires_an_alert_and_outlasts_the_window_and_a_restart(new_app, tmp_path):
    app, shop = new_app(window=1000, step=250, goals=["paid"]), Shop(0)
    values = Prometheus(app, worker := app.start(), tmp_path).values
    app.send_sessions([shop.session() for _ in range(1000)])
    eventually(lambda: worker.metric("funnel_sessions", item="checkout"))
    assert not worker.metric("ongoing_episodes")
    shop.checkout_works = False
    app.send_sessions([shop.session() for _ in range(1500)])
    eventually(lambda: values('ALERTS{alertname="ClickmineLosingGoals", alertstate="firing"}'), "the alert")
    app.await_totals({"shop": 2500}), worker.stop()
    worker = app.start()
    app.send_sessions([shop.session() for _ in range(250)])
    first = app.await_totals({"shop": 2750})["shop"][-1]["findings"]["patterns"][0]
    assert (first["items"], first["ongoing"], first["count"]) == (["cart", "checkout"], True, 0)
    eventually(lambda: worker.metric("episode_lost_goals") == round(-first["goals"]) > 0)


def test_purchases_that_stop_fire_an_alert_before_any_session_has_closed(new_app, tmp_path):
    app = new_app(goals=["pay"], watch=["cart !pay"])
    worker = app.start().await_ready()
    values, sent = Prometheus(app, worker, tmp_path, minute="3s").values, Counter()

    def after(items, query):
        app.send({"session": "s", "item": item} for item in items * 5)
        sent.update(items * 5)
        return values(query)

    firing = 'ALERTS{alertname="ClickmineItemStopped", namespace="clickmine"}'
    eventually(lambda: any(share > 0.2 for share in after(["home", "cart", "pay"], "clickmine:item_share")))
    assert not values(firing)
    eventually(lambda: after(["home", "cart"], firing), "the alert")
    assert values(firing) == values(firing.replace("}", ', item="pay"}')) == [1]
    eventually(lambda: worker.metric("item_clicks_total") == sent["cart"] + sent["pay"])
    assert worker.metric("item_clicks_total", item="pay") == sent["pay"] and not worker.metric("sessions_total")


def test_probes_follow_the_restore_and_the_loop(new_app, tmp_path):
    app, order = new_app(step=1), tmp_path / "order"
    app.send_sessions([["a"]])
    first = app.start()
    app.await_totals({"shop": 1}), first.stop()
    order.write_text("stall mine keep_latest 4")
    worker = app.start(("-m", "tests.broker.faulty"), os.environ | {"FAULT_FILE": str(order), "STALLED_SECONDS": "2"})
    eventually(lambda: not order.exists())
    eventually(lambda: worker.status("/healthz") == 503, "the stall to show")
    assert worker.status("/readyz") == 503
    assert worker.await_ready().status("/healthz") == 200
