"""The route stage: input records to column batches for the key task that owns their key."""

import zlib
from collections import Counter
from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

import numpy as np

from clickmine.ingest.faults import NO_ID, SKIPS, TOMBSTONE, TOO_LARGE, Fault
from clickmine.ingest.records.decoder import Decoder
from clickmine.ingest.times import are_only_dates
from clickmine.model.sessions import NO_TIME, Clicks, Origins, Sessions
from clickmine.native.jit import Array
from clickmine.pipeline.formats.shuffle import Shuffle
from clickmine.pipeline.outbox import MAX_INTERNAL_BYTES, Outbox, Outgoing
from clickmine.pipeline.routing.announcer import Announcer, Inputs
from clickmine.pipeline.routing.arrivals import EARLIEST, arrive, restamped
from clickmine.pipeline.routing.key_trial import KeyTrial
from clickmine.pipeline.routing.records import Records
from clickmine.pipeline.sessions.clocks import Source, tick
from clickmine.telemetry import metrics
from clickmine.telemetry.logs import warn_rarely

_USUAL_BYTES, _BYTES_A_CLICK = MAX_INTERNAL_BYTES * 2 // 3, 20
_SKIPPED = {cause: metrics.SKIPPED.labels(cause) for cause in SKIPS}


def owner_of(key: str, partitions: int) -> int:
    """Part of the state format: it decides where a key's window is stored."""
    return zlib.crc32(key.encode()) % partitions


class Routed(NamedTuple):
    readable: int
    faults: dict[int, Fault]
    records: Records  # those that were routed, whose rows the faults name


def _record_times(timestamps: Array, arrivals: Array) -> Array:
    """A timestamp that is wrong gives way to the arrival."""
    return np.where(timestamps < EARLIEST, arrivals, 1000 * np.minimum(timestamps, arrivals // 1000))


class Router:
    """Keeps only the clocks of the input partitions that it reads, and their records that wait for later ones."""

    def __init__(self, decoder: Decoder, partitions: int, gap: int, announcer: Announcer | None = None) -> None:
        self.clocks: dict[Source, int] = {}
        self.held: dict[Source, Records] = {}
        self.trial: KeyTrial | None = None
        self.on_written: Callable[[Clicks | Sessions, metrics.Ledger], None] = lambda *_: None
        self._decoder, self._partitions, self._tick = decoder, partitions, tick(gap)
        self._announcer = announcer or Announcer(partitions, self._tick)
        self._written: set[int] = set()
        self._clicks: list[Clicks] = []
        self._held_bytes = 0

    def forget(self, source: Source) -> None:
        self.clocks.pop(source, None)
        self.held.pop(source, None)
        self._announcer.forget(source)

    def route(self, records: Records, now: int, outbox: Outbox, unfinished: Container[Source] = ()) -> Routed:
        """Records of `unfinished` partitions may be held for a later call, and clicks may wait for `flush`.

        If the decoder raises, nothing has changed.
        """
        records = restamped(records, self._decoder)
        due = [source for source in self.held if source in records.sources or source not in unfinished]
        if due:
            records = Records.joined([*map(self.held.__getitem__, due), records])
        records, arrivals, clocks, held, strays = arrive(records, self.clocks, unfinished, self._tick, now)
        count = len(arrivals)
        if not all(records.values):
            live = np.flatnonzero([value is not None for value in records.values])
            records, arrivals = records.take(live), arrivals[live]
        mapped = self._decoder.decode(records.values, records.keys, records.partitions)
        self._announcer.before_clicks(records.sources, self.clocks)
        self.clocks |= clocks
        self.held = {source: waiting for source, waiting in self.held.items() if source not in due} | held
        outbox.ledger.count(metrics.RECORDS, count)
        outbox.ledger.count(metrics.STRAYS, strays)
        for cause, skipped in (mapped.skipped + Counter({TOMBSTONE: count - len(arrivals)})).items():
            outbox.ledger.count(_SKIPPED[cause], skipped)
        if NO_ID in mapped.skipped:
            warn_rarely("no id", f"skipping {SKIPS[NO_ID]}; to keep them, give --session a next choice, as a|b")
        faults = mapped.faults
        if sessions := mapped.sessions:
            rows = mapped.session_rows
            latest = _record_times(records.timestamps[rows], arrivals[rows])
            sessions.times = np.where(sessions.times == NO_TIME, latest, np.minimum(sessions.times, latest))
            sessions.origins = Origins(arrivals[rows], _ranks(records, rows))
            for place in self._send(sessions, arrivals[rows], outbox):
                faults[int(rows[place])] = Fault(TOO_LARGE, f"a session's items take over {MAX_INTERNAL_BYTES:,} bytes")
        if clicks := mapped.clicks:
            rows = mapped.click_rows
            if are_only_dates(clicks.times):
                warn_rarely("dates", "the times are only dates, so a day's clicks go by their order of arrival")
            clicks.arrivals, clicks.sources = arrivals.take(rows), _ranks(records, rows)
            if clicks.times.min() == NO_TIME:
                stand_ins = _record_times(records.timestamps.take(rows), clicks.arrivals)
                clicks.times = np.where(clicks.times == NO_TIME, stand_ins, clicks.times)
            self._hold(clicks, outbox)
        for batch in (sessions, clicks):
            if self.trial and batch:
                self.trial.note(batch)
        return Routed(len(arrivals) - len(faults), faults, records)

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
            self.on_written(batch, outbox.ledger)
            self._written.add(owner)
            return []
        if len(batch) == 1:
            return [0]
        pieces = np.array_split(np.arange(len(batch)), min(len(batch), len(record) * 9 // 8 // MAX_INTERNAL_BYTES + 1))
        return self._write_shares([owner] * len(pieces), pieces, batch, arrivals, outbox)

    def flush(self, inputs: Inputs, now: int, outbox: Outbox) -> None:
        """Send the clicks, then the clocks that cover them."""
        if self._clicks:
            self._send_clicks(outbox)
        written, self._written = self._written, set()
        self._announcer.announce(self.clocks, written, inputs, now, outbox)


def _ranks(records: Records, rows: Array) -> Array:
    return np.array(list(map(_rank_of, records.sources))).take(records.source_codes.take(rows))


def _rank_of(source: Source) -> int:
    topic, partition = source
    return (zlib.crc32(topic.encode()) & 0x7FF) << 20 | partition
