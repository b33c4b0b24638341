"""Every record is accounted for, however a batch is cut up on its way to the key tasks."""

import json
import random
from collections import defaultdict

import numpy as np
import pytest

from clickmine.ingest.records.decoder import Decoder
from clickmine.ingest.settings import InputSettings
from clickmine.pipeline.formats.shuffle import Shuffle
from clickmine.pipeline.outbox import MAX_INTERNAL_BYTES, Outbox
from clickmine.pipeline.route import Router, owner_of
from clickmine.pipeline.routing.announcer import Inputs
from clickmine.pipeline.routing.records import Records
from tests.pipeline.driver import START

SOURCES, NOW = [("clicks", 0), ("clicks", 1)], 2 * 10**15
HUGE_SESSION = json.dumps({"items": [f"{number:0999}" for number in range(1000)]}).encode()


@pytest.mark.parametrize("key_count", [1, 3, 200])
def test_clicks_reach_their_owners_in_order_and_faults_keep_their_rows(key_count):
    rng, router, outbox = random.Random(key_count), Router(Decoder(InputSettings.of()), 12, 10**9), Outbox()
    router.clocks, clocks, sent = dict.fromkeys(SOURCES, 0), [0, 0], defaultdict(list)
    for batch in range(8):
        rows, wrong = [], {}
        for row in range(1500):
            key, source = f"k{rng.randrange(key_count)}", rng.randrange(2)
            stamp = START + 1000 * batch + rng.randrange(1500)
            click = {"session": f"{row}é" * rng.choice([1, 400]), "item": rng.choice("abc")}
            clocks[source], value = max(clocks[source], 1000 * stamp), json.dumps(click).encode()
            if batch % 2 and row % 500 < 3:
                value, cause = [(None, None), (b"{", "undecodable"), (HUGE_SESSION, "too_large")][row % 500]
                wrong |= {row: cause} if cause else {}
            else:
                sent[owner_of(key, 12)].append((key, click["session"], click["item"], 1000 * stamp, clocks[source]))
            rows.append((value, key.encode(), stamp, source))
        values, keys, stamps, codes = map(list, zip(*rows, strict=True))
        records = Records(values, keys, np.array(stamps), SOURCES, np.array(codes), range(len(rows)))
        routed = router.route(records, NOW, outbox)
        assert {routed.records.origins[row]: fault.cause for row, fault in routed.faults.items()} == wrong
    router.flush(Inputs({"clicks": 2}, NOW), NOW, outbox)
    received = defaultdict(list)
    for record in outbox.records:
        assert len(record.value) <= MAX_INTERNAL_BYTES
        if clicks := Shuffle.from_record(record.value).clicks:
            texts = clicks.keys.values(), clicks.sessions.values(), clicks.items.values()
            received[record.partition] += zip(*texts, clicks.times.tolist(), clicks.arrivals.tolist(), strict=True)
    assert received == sent
