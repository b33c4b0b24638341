"""What another team sees."""

import json
import subprocess
import sys

import jsonschema
import yaml

from clickmine.ingest.shop import Shop
from tests.broker.app import WorkerProcess
from tests.broker.jars import java
from tests.cli.running import clickmine
from tests.docs import ROOT, code


def validate(value, name):
    jsonschema.validate(value, json.loads((ROOT / "schemas" / name).read_text()))


def test_real_records_fit_the_schemas_and_the_documented_consumer_reads_them(new_app, tmp_path):
    app, shop = new_app(window=2000, step=500, watch=["cart !checkout"]), Shop(0)
    for number in range(2000):
        shop.checkout_works = number < 1500
        app.produce({"items": shop.session()}, "shop")
    app.send([b"?"])
    app.start()
    snapshots = app.await_totals({"shop": 2000})["shop"]
    channels = yaml.safe_load((ROOT / "schemas" / "asyncapi.yaml").read_text())["channels"]
    validate(snapshots[-1], channels["patterns"]["messages"]["snapshot"]["payload"]["$ref"])
    assert all(section["patterns"] for section in snapshots[-1].values() if "patterns" in str(section)[:60])
    letter = app.read(channels["deadLetters"]["address"].removeprefix("{app}-"))[0]
    headers = channels["deadLetters"]["messages"]["deadLetter"]["headers"] | {"additionalProperties": False}
    jsonschema.validate({name: value.decode() for name, value in letter.headers()}, headers)
    program = code("downstream", "python")
    assert len(program.strip().splitlines()) <= 10
    (tmp_path / "own.py").write_text(program.replace("localhost:9092", app.bootstrap).replace("shop-", f"{app.id}-"))
    app.workers.append(consumer := WorkerProcess([sys.executable, "-u", tmp_path / "own.py"]))
    consumer.await_log(r"shop 2000 \['cart', 'checkout'\] 0\.\d+")


def test_what_replay_and_generate_send_fits_the_schemas(new_app):
    app = new_app()
    where = "--bootstrap", app.bootstrap, "--topic", app.input
    clickmine("generate", *where, "--seconds", 0.3)
    clickmine("replay", "-", *where, input="user,page,time\n1,a,2024-01-01\n")
    values = [json.loads(record.value()) for record in app.read("clicks")]
    assert {"items" in value for value in values} == {True, False}
    for value in values:
        validate(value, "session.schema.json" if "items" in value else "click.schema.json")


def test_javas_consumer_reads_snapshots_and_its_producer_puts_keys_in_the_same_place(new_app, kafka_jars):
    app, keys = new_app(step=1, partitions=7), [f"größe-{number}" for number in range(30)]
    for key in keys:
        app.produce({"items": ["a"]}, key)
    app.flush(), app.start(), app.await_totals(dict.fromkeys(keys, 1))
    app.create(app.topic("java"), 7)

    def tool(name, topic, *arguments, text=""):
        where = "--bootstrap-server", app.bootstrap, "--topic", app.topic(topic)
        command = java(f"org.apache.kafka.tools.{name}", *where, *arguments, options=["-Dfile.encoding=UTF-8"])
        return subprocess.run(
            command, input=text, capture_output=True, encoding="utf-8", check=True, timeout=120
        ).stdout

    read = tool(
        "consumer.ConsoleConsumer",
        "patterns",
        "--from-beginning",
        "--isolation-level",
        "read_committed",
        "--max-messages",
        30,
    )
    assert {one["key"]: [one] for one in map(json.loads, read.splitlines())} == app.snapshots()
    tool("ConsoleProducer", "java", "--property", "parse.key=true", text="".join(f"{key}\tx\n" for key in keys))
    ours, javas = ({record.key(): record.partition() for record in app.read(role)} for role in ("patterns", "java"))
    assert ours == javas
