"""Segments and visitors, from a topic through stored state to `query`."""

import json

from tests.broker.test_commands import where
from tests.broker.test_sessions import HOUR, now
from tests.cli.running import clickmine, lines_of
from tests.ingest.test_cases import CASES


def test_a_servers_purchase_joins_its_visit_and_query_chooses_by_segment(new_app):
    app = new_app(input_partitions=2, format="segment", step=3, min_count=1)
    events = [json.loads(line) for line in (CASES / "segment-server-side.jsonl").read_text().splitlines()]
    visitors = sorted({event["anonymousId"] for event in events if event.get("anonymousId")})
    for turn, event in enumerate(events):
        from_browser = bool(event.get("anonymousId"))
        if from_browser:
            event["context"] = {"locale": "pt-PT" if event["anonymousId"] == visitors[0] else "en-GB"}
        app.produce(event, partition=int(from_browser), timestamp=now() - HOUR + 1000 * turn)
    app.flush()
    app.start()
    app.await_totals({"all": 3})
    flags = ["--json", "--pattern", '"Order Completed"', "--where", "locale=en-GB"]
    (found,) = lines_of(clickmine("query", "all", *where(app), *flags))
    assert (found["window"]["sessions"], found["count"]) == (2, 2)
    compared = lines_of(clickmine("query", "all", *where(app), "--json", "--compare", "locale=en-GB"))[0]
    assert (compared["first"]["sessions"], compared["second"]["sessions"]) == (2, 1)
    assert lines_of(clickmine("query", "all", *where(app), "--json", "--around", "Order Completed"))[0]["count"] == 3
    done = clickmine("query", "all", *where(app), "--json", "--sessions", '"Order Completed"')
    assert [(one["number"], "session" in one) for one in lines_of(done)] == [(1, False), (2, False), (3, False)]
    assert "without their ids" in done.stderr
