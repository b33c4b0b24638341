"""A shop's month as a stream of GA4 events, each in the shape of a row of GA4's export."""

import json
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import orjson

from benchmarks.clicks import PARTITIONS
from benchmarks.data import Data
from benchmarks.rates import Rate, step_and_rate
from tests.broker.app import App, flags_of

FILE = "ga4-store.parquet"
_SETTINGS = {
    "format": "ga4",
    "segments": ["device=device.category", "browser=device.web_info.browser", "country=geo.country"],
    "goals": ["purchase"],
    "window": 10_000,
}
_GENERATED = """
    SELECT make_timestamp(1608336000000000 + number * 2000000) AS timestamp, number // 10 AS session_id,
        session_id // 2 AS user_id, '/page/' || floor(1000 * random() ** 4)::INT AS page,
        ['page_view', 'scroll', 'view_item', 'add_to_cart', 'purchase'][1 + floor(4.01 * random() ** 4)::INT] AS event,
        'device' || session_id % 3 AS device, 'browser' || session_id % 7 AS browser,
        'country' || session_id % 101 AS country, 'medium' || session_id % 5 AS medium
    FROM range(1111755) AS rows(number)
"""


def _events(data: Data) -> Iterator[tuple[int, str, bytes]]:
    """Each one's time, its user and its JSON. Times are whole milliseconds, as a record's timestamp is."""
    columns = "epoch_us(timestamp) // 1000, user_id, session_id, event, page, device, browser, country, medium"
    rows = duckdb.sql(f"SELECT {columns} FROM {f"'{path}'" if (path := data.file(FILE)) else f'({_GENERATED})'}")
    for moment, number, session, event, page, device, browser, country, medium in rows.fetchall():
        parameters = [
            {"key": "ga_session_id", "value": {"int_value": 1_608_000_000 + session}},
            {"key": "page_location", "value": {"string_value": page and f"https://shop.example{page}"}},
        ]
        whole = {
            "event_timestamp": 1000 * moment,
            "event_name": event,
            "event_params": parameters,
            "user_pseudo_id": (user := f"{number}.{zlib.crc32(str(number).encode())}"),
            "device": {"category": device, "web_info": {"browser": browser}},
            "geo": {"country": country},
            "traffic_source": {"medium": medium},
        }
        yield moment, user, orjson.dumps(whole)


class ShopEvents(NamedTuple):
    count: int
    mean_bytes: float
    sessions: int
    last_step: dict[str, Any]  # as `mine` gives it for a file of them

    @staticmethod
    def loaded(app: App, data: Data) -> ShopEvents:
        count = 0
        with tempfile.TemporaryDirectory() as folder:
            with (path := Path(folder, "events.jsonl")).open("wb") as file:
                for moment, user, value in _events(data):
                    app.produce(value, user, timestamp=moment, partition=zlib.crc32(user.encode()) % PARTITIONS)
                    file.write(value + b"\n")
                    count += 1
            app.flush()
            command = [sys.executable, "-m", "clickmine", "mine", path, "--json", *flags_of(_SETTINGS)]
            snapshots = list(map(json.loads, subprocess.check_output(command, stderr=subprocess.DEVNULL).splitlines()))
            last_step = [one for one in snapshots if one["trigger"] == "step"][-1]
            return ShopEvents(count, path.stat().st_size / count - 1, snapshots[-1]["window"]["total"], last_step)

    def worker_rate(self, app: App) -> Rate:
        """After checking its last step, with the funnel and the findings."""
        step = self.last_step["key"], self.last_step["window"]["total"]
        ours, rate = step_and_rate(app, self.count, self.sessions, step, **_SETTINGS)
        assert ours == self.last_step, "the worker and `mine` differ"
        return rate
