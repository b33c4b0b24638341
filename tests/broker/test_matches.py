"""The matches topic, through a worker that dies in the middle of a commit."""

import json

import yaml

from clickmine.ingest.shop import shop_sessions
from tests.broker.app import eventually
from tests.broker.forked import ForkedWorker
from tests.broker.test_downstream import validate
from tests.broker.test_sessions import HOUR, now
from tests.cli.running import clickmine
from tests.docs import ROOT


def test_each_abandoned_cart_is_sent_once(new_app, tmp_path):
    app = new_app(input_partitions=1, watch=["cart !checkout"], user="user", segments=["device"], step=100)
    sessions = shop_sessions(400)
    channel = yaml.safe_load((ROOT / "schemas" / "asyncapi.yaml").read_text())["channels"]["matches"]
    role, start, fault = channel["address"].removeprefix("{app}-"), now() - 5 * HOUR, tmp_path / "fault"

    def started(**settings):
        app.workers.append(worker := ForkedWorker(app.arguments(**settings), env={"FAULT_FILE": str(fault)}))
        return worker

    for number, session in enumerate(sessions):
        for item in session:
            click = {"session": f"s{number}", "user": f"u{number}", "device": "tv", "item": item}
            app.produce(click, "shop", timestamp=start + number)
    app.send([{"session": "last", "item": "home"}], "shop")  # so that the first commit closes the others
    for step in ("send_offsets_to_transaction", "commit_transaction"):
        fault.write_text(f"kill mine {step}")
        worker = started(matches=True)
        worker.expected_to_run = False
        eventually(lambda worker=worker: worker.process.poll(), "the kill")
    worker = started(matches=True)
    app.await_totals({"shop": 400})
    worker.stop()
    found = [json.loads(record.value()) for record in app.read(role)]
    carts = {number: one[one.index("cart") :] for number, one in enumerate(sessions) if "cart" in one}
    abandoned = [number for number, rest in carts.items() if "checkout" not in rest]
    assert abandoned and [(one["session"], one["user"]) for one in found] == [(f"s{n}", f"u{n}") for n in abandoned]
    validate(found[0], channel["messages"]["match"]["payload"]["$ref"])
    assert found[0]["segments"] == {"device": "tv"}
    clickmine("reset", "--bootstrap", app.bootstrap, "--app-id", app.id, "--yes")
    started().await_ready()
    assert not app.partitions(app.topic(role))
