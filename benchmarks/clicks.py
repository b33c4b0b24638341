"""Sessions as a day of interleaved clicks."""

import time
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple
from uuid import UUID

import numpy as np
import orjson

from benchmarks.data import zipf
from tests.broker.app import App

_SESSIONS_A_SECOND, _CLICK_MS, _LONGEST_MS = 12, 20_000, 3_600_000
PARTITIONS = 12
SEGMENTS = {"device": 3, "medium": 7, "country": 53}
Encode = Callable[[str, str, int], bytes]


def default_record(session: str, item: str, moment: int) -> bytes:
    """About 165 bytes."""
    more = {"agent": "Mozilla/5.0 (X11; Linux x86_64)", "referrer": "search", "country": "US"}
    return orjson.dumps({"session": session, "item": item, "ts": moment} | more)


def segmented_record(session: str, item: str, moment: int) -> bytes:
    """As large, with three fields that have 3, 7 and 53 values."""
    number = zlib.crc32(session.encode())
    more = {name: f"{name} number {number % values}" for name, values in SEGMENTS.items()}
    return orjson.dumps({"session": session, "item": item, "ts": moment} | more)


class Day(NamedTuple):
    sessions: list[list[str]]
    ids: list[str]
    keys: list[str]
    starts: list[int]
    pauses: list[int]

    @staticmethod
    def of(sessions: list[list[str]], key_count: int = 1) -> Day:
        rng = np.random.default_rng(0)
        keys = [f"site-{number}" for number in zipf(rng, key_count, len(sessions))]
        ids = [
            str(UUID(bytes=bits, version=4)) for bits in np.frombuffer(rng.bytes(16 * len(sessions)), "V16").tolist()
        ]
        first = int(time.time() * 1000) - 1000 * len(sessions) // _SESSIONS_A_SECOND - 3 * _LONGEST_MS
        starts = [first + 1000 * number // _SESSIONS_A_SECOND for number in range(len(sessions))]
        return Day(sessions, ids, keys, starts, [min(_CLICK_MS, _LONGEST_MS // len(one)) for one in sessions])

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

    def load(self, app: App, encode: Encode = default_record) -> float:
        """Into a topic of PARTITIONS, with each session in one. Returns the mean size of a record."""
        size, partitions = 0, [zlib.crc32(one.encode()) % PARTITIONS for one in self.ids]
        for moment, number, place in self.clicks():
            value = encode(self.ids[number], self.sessions[number][place], moment)
            app.produce(value, self.keys[number], timestamp=moment, partition=partitions[number])
            size += len(value)
        app.flush()
        return size / self.click_count

    def closing_order(self, key: str) -> list[list[str]]:
        def end(number: int) -> tuple[int, str]:
            return self.starts[number] + (len(self.sessions[number]) - 1) * self.pauses[number], self.ids[number]

        own = (number for number, one in enumerate(self.keys) if one == key)
        return [self.sessions[number] for number in sorted(own, key=end)]
