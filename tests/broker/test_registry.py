import time

from tests.broker.app import eventually
from tests.ingest.registry import ENCODINGS, Registry, avro_key, by_guid


def test_each_encoding_is_read_and_an_outage_is_waited_out(new_app):
    app = new_app(input_partitions=1, session_gap="1s", step=3, min_count=1)
    for name, encode in ENCODINGS.items():
        app.send(encode({"session": name, "item": item, "ts": 1_700_000_000_000 - at}) for at, item in enumerate("ba"))
    app.send([b"\0\0\0\0\1\xff\xff", b"\0\0\0\0\2\2\7", b"\0\0\0\0\x63{}"])
    with Registry() as registry:
        registry.down = True
        worker = app.start(schema_registry=registry.url.replace("//", "//user:hidden@"))
        worker.await_log("waiting for the schema registry")
        time.sleep(2)
        assert (app.read("dead-letters"), worker.status("/healthz")) == ([], 200)
        registry.down = False
        (snapshot,) = app.await_totals({"all": 3})["all"]
    assert [(one["items"], one["count"]) for one in snapshot["sequences"]["patterns"]] == [(["a", "b"], 3)]
    errors = [
        dict(letter.headers())["clickmine.error"].decode() for letter in eventually(lambda: app.read("dead-letters"))
    ]
    assert [error.partition(" (")[0] for error in errors] == [
        "the value does not fit schema 1",
        "the value does not fit schema 2",
        "the registry has no schema 99",
    ]
    assert "hidden" not in worker.log


def test_a_broken_schema_is_a_dead_letter_and_headers_and_keys_name_schemas_too(new_app):
    with Registry() as registry:
        app = new_app(input_partitions=1, step=3, session_gap="200ms", schema_registry=registry.url)
        for number, frame in enumerate(ENCODINGS.values()):
            value, headers = by_guid(frame({"session": str(number), "item": "a", "ts": 1}))
            app.send([value], avro_key("eu"), headers=headers)
            app.send([b"\0\0\0\0\4junk"])
        app.start()
        assert app.await_totals({"eu": 3})["eu"][0]["window"]["sessions"] == 3
        assert [b"can't be parsed" in dict(one.headers())["clickmine.error"] for one in app.read("dead-letters")] == [
            True
        ] * 3
