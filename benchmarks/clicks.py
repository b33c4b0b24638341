"""Sessions as a day of interleaved clicks."""

import time
import zlib
from collections.abc import Callable, Iterator
from hashlib import sha1
from typing import Any, NamedTuple

import numpy as np
import orjson

from benchmarks.data import zipf
from tests.broker.app import App

_SESSIONS_A_SECOND, _CLICK_MS, _LONGEST_MS = 12, 20_000, 3_600_000
SEGMENTS = {"device": 3, "medium": 7, "country": 53}
Encode = Callable[[str, str, int], bytes]


def default_record(session: str, item: str, moment: int) -> bytes:
    """About 150 bytes."""
    more = {"agent": "Mozilla/5.0 (X11; Linux x86_64)", "referrer": "search", "country": "US"}
    return orjson.dumps({"session": session, "item": item, "ts": moment} | more)


def segmented_record(session: str, item: str, moment: int) -> bytes:
    """As large, with three fields that have 3, 7 and 53 values."""
    number = zlib.crc32(session.encode())
    more = {name: f"{name} number {number % values}" for name, values in SEGMENTS.items()}
    return orjson.dumps({"session": session, "item": item, "ts": moment} | more)


class Day(NamedTuple):
    sessions: list[list[str]]
    keys: list[str]
    starts: list[int]
    pauses: list[int]

    @staticmethod
    def of(sessions: list[list[str]], key_count: int = 1) -> Day:
        keys = [f"site-{number}" for number in zipf(np.random.default_rng(0), key_count, len(sessions))]
        first = int(time.time() * 1000) - 1000 * len(sessions) // _SESSIONS_A_SECOND - 3 * _LONGEST_MS
        starts = [first + 1000 * number // _SESSIONS_A_SECOND for number in range(len(sessions))]
        return Day(sessions, keys, starts, [min(_CLICK_MS, _LONGEST_MS // len(one)) for one in sessions])

    @property
    def click_count(self) -> int:
        return sum(map(len, self.sessions))

    def clicks(self) -> Iterator[tuple[int, int, int]]:
        """Each click's time, session and place in it, by time."""
        lengths = np.array(list(map(len, self.sessions)))
        owners = np.repeat(np.arange(len(lengths)), lengths)
        places = np.arange(len(owners)) - np.repeat(lengths.cumsum() - lengths, lengths)
        times = np.array(self.starts)[owners] + places * np.array(self.pauses)[owners]
        order = np.argsort(times, kind="stable")
        return zip(times[order].tolist(), owners[order].tolist(), places[order].tolist(), strict=True)

    def load(self, app: App, encode: Encode = default_record, scatter: int = 0, **options: Any) -> float:
        """Returns the mean size of a record. `scatter` spreads the sessions over partitions, with random ids."""
        size = 0
        for moment, number, place in self.clicks():
            name = f"session-{number:012}"
            if scatter:  # the number stays in front, since ties go by id
                name, options["partition"] = f"{number:08x}{sha1(name.encode()).hexdigest()[:24]}", number % scatter
            value = encode(name, self.sessions[number][place], moment)
            app.produce(value, self.keys[number], timestamp=moment, **options)
            size += len(value)
        app.flush()
        return size / self.click_count

    def closing_order(self, key: str) -> list[list[str]]:
        own = [number for number, one in enumerate(self.keys) if one == key]
        own.sort(key=lambda number: self.starts[number] + (len(self.sessions[number]) - 1) * self.pauses[number])
        return [self.sessions[number] for number in own]
