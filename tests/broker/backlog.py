"""A month-old backlog of clicks, some with stray timestamps, and the sessions that it holds."""

import time
from collections import defaultdict
from typing import NamedTuple

from clickmine.ingest.shop import shop_sessions
from tests.pipeline.arrivals_twin import twin_arrivals

HOUR = 3_600_000
START = int(time.time()) * 1000 - 720 * HOUR
_SPARED = 100  # at each end of a partition, where a stray can't be told from the truth


class Ended(NamedTuple):
    """A key's sessions, in the order in which they end."""

    sessions: list
    times: list
    segments: list


def _with_strays(stamps, rng):
    stamps = list(stamps)
    for at in range(_SPARED, len(stamps) - _SPARED, 150):
        if rng.random() < 0.5:
            error = rng.choice([3 * HOUR, 48 * HOUR, -3 * HOUR, -START])
            for row in range(at, at + rng.choice([1, 1, 1, 20])):
                stamps[row] += error
    return stamps


def load_backlog(app, topic, keys, count, rng):
    """Returns what ended, by key, and the number of strays."""
    partitions, clicks, sessions = app.partitions(topic), defaultdict(list), {}
    for number, items in enumerate(shop_sessions(count, rng.randrange(1 << 32))):
        moment, key = START + 2000 * number, rng.choice(keys)
        device = rng.choice(["mobile", "desktop"] + ["till"] * 4 * ("checkout" in items))
        sessions[f"s{number}"] = key, items, device
        for item in items:
            moment += rng.randrange(1, 100) * 1000
            click = {"session": f"s{number}", "item": item, "ts": moment, "device": device}
            clicks[rng.choice(partitions)].append(click)
    ends, strays = defaultdict(int), 0
    for partition, own in clicks.items():
        own.sort(key=lambda click: click["ts"])
        stamps = _with_strays((click["ts"] for click in own), rng)
        trusted = [stamp if stamp > START // 2 else click["ts"] for click, stamp in zip(own, stamps, strict=True)]
        for click, stamp, arrival in zip(own, stamps, twin_arrivals(trusted), strict=True):
            session = click["session"]
            app.produce(click, sessions[session][0], topic, partition=partition, timestamp=stamp)
            ends[session], strays = max(ends[session], arrival), strays + (stamp != click["ts"])
    app.flush()
    ended = {key: Ended([], [], []) for key in keys}
    for session in sorted(ends, key=lambda session: (ends[session], session)):
        key, items, device = sessions[session]
        for column, value in zip(ended[key], [items, ends[session], {"device": device}], strict=True):
            column.append(value)
    return ended, strays
