"""The route stage: input records to column batches for the key task that owns their key."""

import zlib
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from clickmine.ingest.faults import NO_ID, SKIPS, TOMBSTONE, TOO_LARGE, Fault
from clickmine.ingest.records.decoder import Decoder
from clickmine.ingest.times import are_only_dates
from clickmine.model.sessions import NO_TIME, Clicks, Sessions
from clickmine.native.jit import Array, short_kernel
from clickmine.pipeline.formats.shuffle import Shuffle
from clickmine.pipeline.outbox import MAX_INTERNAL_BYTES, Outbox, Outgoing
from clickmine.pipeline.sessions.clocks import Clocks, Source, tick
from clickmine.telemetry import metrics
from clickmine.telemetry.logs import warn_rarely

_USUAL_BYTES, _BYTES_A_CLICK = MAX_INTERNAL_BYTES * 2 // 3, 20
_SKIPPED = {cause: metrics.SKIPPED.labels(cause) for cause in SKIPS}


def owner_of(key: str, partitions: int) -> int:
    """Part of the state format: it decides where a key's window is stored."""
    return zlib.crc32(key.encode()) % partitions


class Records(NamedTuple):
    values: list[Any]
    keys: list[Any]
    timestamps: Array  # milliseconds, or -1
    sources: list[Source]
    source_codes: Array

    def partitions(self) -> list[int]:
        return np.array([partition for _, partition in self.sources]).take(self.source_codes).tolist()

    def take(self, rows: Array) -> "Records":
        values, keys = ([column[row] for row in rows.tolist()] for column in (self.values, self.keys))
        return Records(values, keys, self.timestamps[rows], self.sources, self.source_codes[rows])


class Routed(NamedTuple):
    readable: int
    faults: dict[int, Fault]


@short_kernel
def _run_clocks(clocks: Array, timestamps: Array, source_codes: Array, now: int, arrivals: Array) -> None:
    for row in range(len(arrivals)):
        stamp = timestamps[row] if 0 <= timestamps[row] < now // 1000 else now // 1000
        source = source_codes[row]
        arrivals[row] = clocks[source] = max(clocks[source], 1000 * stamp)


@short_kernel
def _fill_times(times: Array, rows: Array, timestamps: Array, now: int) -> None:
    for at in range(len(times)):
        if times[at] == NO_TIME:
            times[at] = now if timestamps[rows[at]] < 0 else 1000 * timestamps[rows[at]]


class Router:
    """Keeps only the clocks of the input partitions that it reads."""

    def __init__(self, decoder: Decoder, partitions: int, gap: int) -> None:
        self.clocks: dict[Source, int] = {}
        self._decoder, self._partitions, self._tick = decoder, partitions, tick(gap)
        self._told: dict[Source, int] = {}
        self._written: set[int] = set()
        self._clicks: list[Clicks] = []
        self._held_bytes = 0

    def forget(self, source: Source) -> None:
        self.clocks.pop(source, None)
        self._told.pop(source, None)

    def route(self, records: Records, now: int, outbox: Outbox) -> Routed:
        """Clicks may wait for `flush`. If the decoder raises, nothing has changed."""
        count, clocks = len(records.values), np.array([self.clocks[source] for source in records.sources])
        _run_clocks(clocks, records.timestamps, records.source_codes, now, arrivals := np.empty(count, np.int64))
        live = None if all(records.values) else np.flatnonzero([value is not None for value in records.values])
        if live is not None:
            records, arrivals = records.take(live), arrivals[live]
        mapped = self._decoder.decode(records.values, records.keys, records.partitions)
        self.clocks.update(zip(records.sources, clocks.tolist(), strict=True))
        outbox.ledger.count(metrics.RECORDS, count)
        for cause, skipped in (mapped.skipped + Counter({TOMBSTONE: count - len(arrivals)})).items():
            outbox.ledger.count(_SKIPPED[cause], skipped)
        if NO_ID in mapped.skipped:
            warn_rarely("no id", f"skipping {SKIPS[NO_ID]}; to keep them, give --session a next choice, as a|b")
        faults = mapped.faults
        if sessions := mapped.sessions:
            rows = mapped.session_rows
            _fill_times(sessions.times, rows, records.timestamps, now)
            for place in self._send(sessions, arrivals[rows], outbox):
                faults[int(rows[place])] = Fault(TOO_LARGE, f"a session's items take over {MAX_INTERNAL_BYTES:,} bytes")
        if clicks := mapped.clicks:
            rows, ranks = mapped.click_rows, np.array(list(map(_rank_of, records.sources)))
            if are_only_dates(clicks.times):
                warn_rarely("dates", "the times are only dates, so a day's clicks go by their order of arrival")
            _fill_times(clicks.times, rows, records.timestamps, now)
            clicks.arrivals, clicks.sources = arrivals.take(rows), ranks.take(records.source_codes.take(rows))
            self._hold(clicks, outbox)
        readable = len(arrivals) - len(faults)
        return Routed(readable, faults if live is None else {int(live[row]): fault for row, fault in faults.items()})

    def _hold(self, clicks: Clicks, outbox: Outbox) -> None:
        """Until there is about a record's worth for each task that gets any."""
        self._clicks.append(clicks)
        self._held_bytes += len(clicks.sessions.text) + _BYTES_A_CLICK * len(clicks)
        if self._held_bytes > _USUAL_BYTES * max(1, len(self._written)):
            self._send_clicks(outbox)

    def _send_clicks(self, outbox: Outbox) -> None:
        clicks, self._clicks, self._held_bytes = Clicks.joined(self._clicks), [], 0
        self._send(clicks, clicks.arrivals, outbox)

    def _send(self, batch: Clicks | Sessions, arrivals: Array, outbox: Outbox) -> list[int]:
        """Returns the rows that are too large for a record."""
        owners = [owner_of(key, self._partitions) for key in batch.keys.names]
        if len(set(owners)) == 1:
            return self._write(owners[0], batch, arrivals, outbox)
        by_row = np.array(owners).take(batch.keys.codes)
        present = np.flatnonzero(np.bincount(by_row)).tolist()
        shares = [np.flatnonzero(by_row == owner) for owner in present]
        return self._write_shares(present, shares, batch, arrivals, outbox)

    def _write_shares(
        self, owners: list[int], shares: list[Array], batch: Clicks | Sessions, arrivals: Array, outbox: Outbox
    ) -> list[int]:
        pieces: Iterator[Clicks | Sessions] = batch.split(shares)
        too_large = []
        for owner, rows, piece in zip(owners, shares, pieces, strict=True):
            too_large += rows[self._write(owner, piece, arrivals[rows], outbox)].tolist()
        return too_large

    def _write(self, owner: int, batch: Clicks | Sessions, arrivals: Array, outbox: Outbox) -> list[int]:
        shuffle = Shuffle(self._partitions, int(arrivals.min()))
        shuffle = shuffle._replace(clicks=batch) if isinstance(batch, Clicks) else shuffle._replace(sessions=batch)
        if len(record := shuffle.to_record()) <= MAX_INTERNAL_BYTES:
            outbox.records.append(Outgoing("shuffle", owner, None, record))
            outbox.ledger.count(metrics.CLICKS.labels("route"), batch.click_count)
            self._written.add(owner)
            return []
        if len(batch) == 1:
            return [0]
        pieces = np.array_split(np.arange(len(batch)), min(len(batch), len(record) * 9 // 8 // MAX_INTERNAL_BYTES + 1))
        return self._write_shares([owner] * len(pieces), pieces, batch, arrivals, outbox)

    def flush(self, partition_counts: dict[str, int], counted_at: int, outbox: Outbox) -> None:
        """Send the clicks, then the clocks that cover them: to the tasks written to, and each tick to all.

        No clock passes the time at which the partitions were counted, since one may have been added since.
        """
        if self._clicks:
            self._send_clicks(outbox)
        readings = {source: min(clock, counted_at) for source, clock in self.clocks.items()}
        owners, self._written = self._written, set()
        if any(reading - self._told.get(source, 0) >= self._tick for source, reading in readings.items()):
            owners, self._told = set(range(self._partitions)), readings
        if not owners:
            return
        clocks = Clocks(partition_counts)
        for (topic, partition), reading in readings.items():
            clocks.readings.setdefault(topic, {})[partition] = reading
        value = Shuffle(self._partitions, clocks=clocks).to_record()
        outbox.records += [Outgoing("shuffle", owner, None, value) for owner in sorted(owners)]


def _rank_of(source: Source) -> int:
    topic, partition = source
    return (zlib.crc32(topic.encode()) & 0x7FF) << 20 | partition
