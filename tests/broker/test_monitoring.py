"""Real Prometheus against a real worker under load."""

import json
import math
import os
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request

from tests.broker.app import WorkerProcess, eventually
from tests.broker.jars import free_port
from tests.docs import ROOT
from tests.needs import program


def test_every_panel_gets_data_and_an_outage_fires_the_alert(new_app, tmp_path):
    app, address = new_app(session_gap="500ms", window=1000, watch=["cart !checkout"]), f"127.0.0.1:{free_port()}"
    prometheus, worker = program("prometheus"), app.start()
    scrape = {"job_name": "clickmine", "static_configs": [{"targets": [worker.url.removeprefix("http://")]}]}
    timing = {"scrape_interval": "500ms", "evaluation_interval": "1s"}
    configuration = {
        "global": timing,
        "scrape_configs": [scrape],
        "rule_files": [str(ROOT / "deploy/prometheus/alerts.yml")],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps(configuration))
    flags = [
        f"--config.file={tmp_path}/prometheus.yml",
        f"--storage.tsdb.path={tmp_path}",
        f"--web.listen-address={address}",
    ]
    shop = ["generate", "--bootstrap", app.bootstrap, "--topic", app.input, "--outage-at", "0"]
    app.workers += [WorkerProcess([prometheus, *flags]), WorkerProcess([sys.executable, "-m", "clickmine", *shop])]

    def values(query):
        query = query.replace("$job", "clickmine").replace("$__rate_interval", "30s")
        try:
            with urllib.request.urlopen(
                f"http://{address}/api/v1/query?" + urllib.parse.urlencode({"query": query})
            ) as answer:
                return [float(series["value"][1]) for series in json.load(answer)["data"]["result"]]
        except urllib.error.URLError:
            return []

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
