"""The route stage: input records to column batches for the key task that owns their key."""

import zlib
from typing import Any, NamedTuple

import numpy as np

from clickmine.ingest.batches import NO_TIME, Clicks, Column, Sessions
from clickmine.ingest.decoder import Decoder
from clickmine.ingest.values import TOO_LARGE, Fault
from clickmine.pipeline import codec
from clickmine.pipeline.clocks import Clocks, Source, tick
from clickmine.pipeline.messages import MAX_INTERNAL_BYTES, Outbox, Outgoing, Shuffle
from clickmine.telemetry import metrics

_TOMBSTONES, _FILTERED = metrics.SKIPPED.labels("tombstone"), metrics.SKIPPED.labels("filtered")


def owner_of(key: str, partitions: int) -> int:
    """Part of the state format: it decides where a key's window is stored."""
    return zlib.crc32(key.encode()) % partitions


class Records(NamedTuple):
    values: list[Any]
    keys: list[Any]
    timestamps: Column  # milliseconds, or -1
    sources: list[Source]
    source_codes: Column


class Routed(NamedTuple):
    readable: int
    faults: dict[int, Fault]


class Router:
    """Keeps only the clocks of the input partitions that it reads."""

    def __init__(self, decoder: Decoder, partitions: int, gap: int) -> None:
        self.clocks: dict[Source, int] = {}
        self._decoder, self._partitions, self._tick = decoder, partitions, tick(gap)
        self._told: dict[Source, int] = {}
        self._written: set[int] = set()
        self._clicks: list[Clicks] = []

    def forget(self, source: Source) -> None:
        self.clocks.pop(source, None)
        self._told.pop(source, None)

    def route(self, records: Records, now: int, outbox: Outbox) -> Routed:
        """Clicks wait for `flush`. If the decoder raises, nothing has changed."""
        values, keys, live = records.values, records.keys, np.arange(len(records.values))
        if not all(values):
            live = np.flatnonzero([value is not None for value in values])
            values, keys = [values[row] for row in live], [keys[row] for row in live]
        partitions = np.array([partition for _, partition in records.sources]).take(records.source_codes.take(live))
        mapped = self._decoder.decode(values, keys, partitions)
        arrivals = self._arrivals(records, now)
        outbox.ledger.count(metrics.RECORDS, len(arrivals))
        outbox.ledger.count(_TOMBSTONES, len(arrivals) - len(live))
        faults = {int(live[row]): fault for row, fault in mapped.faults.items()}
        outbox.ledger.count(_FILTERED, mapped.dropped)
        for batch, rows in ((mapped.clicks, live[mapped.click_rows]), (mapped.sessions, live[mapped.session_rows])):
            if not batch:
                continue
            stamps = records.timestamps[rows] * 1000
            batch.times = np.where(batch.times != NO_TIME, batch.times, np.where(stamps < 0, now, stamps))
            if isinstance(batch, Clicks):
                batch.arrivals = arrivals[rows]
                batch.sources = np.array(list(map(_rank_of, records.sources)))[records.source_codes[rows]]
                self._clicks.append(batch)
                continue
            for place in self._send(batch, arrivals[rows], outbox):
                faults[int(rows[place])] = Fault(TOO_LARGE, f"a session's items take over {MAX_INTERNAL_BYTES:,} bytes")
        return Routed(len(values) - len(faults), faults)

    def _send(self, batch: Clicks | Sessions, arrivals: Column, outbox: Outbox) -> list[int]:
        """Returns the rows that are too large for a record."""
        owners = np.array([owner_of(key, self._partitions) for key in batch.keys.names]).take(batch.keys.codes)
        shares = [(owner, np.flatnonzero(owners == owner)) for owner in np.flatnonzero(np.bincount(owners)).tolist()]
        return [row for owner, rows in shares for row in self._write(owner, batch, rows, arrivals, outbox)]

    def _arrivals(self, records: Records, now: int) -> Column:
        arrivals = np.minimum(np.where(records.timestamps < 0, now // 1000, records.timestamps), now // 1000) * 1000
        by_source = np.argsort(records.source_codes, kind="stable")
        ends = np.bincount(records.source_codes).cumsum()
        for source, rows in zip(records.sources, np.split(by_source, ends[:-1]), strict=True):
            arrivals[rows] = np.maximum(np.maximum.accumulate(arrivals[rows]), self.clocks[source])
            self.clocks[source] = int(arrivals[rows[-1]])
        return arrivals

    def _write(self, owner: int, whole: Clicks | Sessions, rows: Column, arrivals: Column, outbox: Outbox) -> list[int]:
        batch = whole if len(rows) == len(whole) else whole.take(rows)
        shuffle = Shuffle(self._partitions, int(arrivals[rows].min()))
        if isinstance(batch, Clicks):
            shuffle.clicks = batch
        else:
            shuffle.sessions = batch
        body = codec.encode(shuffle)
        if len(body) <= MAX_INTERNAL_BYTES:
            outbox.records.append(Outgoing("shuffle", owner, None, codec.versioned(body)))
            outbox.ledger.count(metrics.CLICKS.labels("route"), batch.click_count)
            self._written.add(owner)
            return []
        if len(batch) == 1:
            return rows.tolist()
        pieces = np.array_split(rows, min(len(rows), len(body) * 9 // 8 // MAX_INTERNAL_BYTES + 1))
        return [row for piece in pieces for row in self._write(owner, whole, piece, arrivals, outbox)]

    def flush(self, partition_counts: dict[str, int], counted_at: int, outbox: Outbox) -> None:
        """Send the clicks, then the clocks that cover them: to the tasks written to, and each tick to all.

        No clock passes the time at which the partitions were counted, since one may have been added since.
        """
        if self._clicks:
            clicks, self._clicks = Clicks.joined(self._clicks), []
            self._send(clicks, clicks.arrivals, outbox)
        readings = {source: min(clock, counted_at) for source, clock in self.clocks.items()}
        owners, self._written = self._written, set()
        if any(reading - self._told.get(source, 0) >= self._tick for source, reading in readings.items()):
            owners, self._told = set(range(self._partitions)), readings
        if not owners:
            return
        clocks = Clocks(partition_counts)
        for (topic, partition), reading in readings.items():
            clocks.readings.setdefault(topic, {})[partition] = reading
        value = codec.versioned(codec.encode(Shuffle(self._partitions, clocks=clocks)))
        outbox.records += [Outgoing("shuffle", owner, None, value) for owner in sorted(owners)]


def _rank_of(source: Source) -> int:
    return (zlib.crc32(source[0].encode()) & 0x7FF) << 20 | source[1]
