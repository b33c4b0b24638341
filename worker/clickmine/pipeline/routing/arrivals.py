"""Running each input partition's clock over its records, past timestamps that are wrong.

A record's arrival follows from its partition's clock and the records after it, and so not from how they were read.
"""

from collections.abc import Container
from typing import NamedTuple

import numpy as np

from clickmine.ingest.records.decoder import Decoder
from clickmine.native.jit import Array, device, short_kernel
from clickmine.pipeline.routing.records import Records
from clickmine.pipeline.sessions.clocks import Source
from clickmine.telemetry.logs import warn_rarely

EARLIEST = 946_684_800_000  # the year 2000, in milliseconds
WITNESSES = 1000  # records that are asked about a jump, so a run of under half as many strays moves nothing
_UNDECIDED = -1


class _Run(NamedTuple):
    """Times are microseconds."""

    stamps: Array
    source_codes: Array
    clocks: Array  # by source, like the next two
    unfinished: Array
    waiting: Array


@device
def _confirmed(run: _Run, row: int, leeway: int) -> int:
    """Where a jump takes the clock. It fails once more of the records after it go on from the clock than from it."""
    source, stamp = run.source_codes[row], run.stamps[row]
    floor, lowest, lead, asked = max(run.clocks[source] - leeway, 1000 * EARLIEST), stamp, 0, 0
    for later in range(row + 1, len(run.stamps)):
        if run.source_codes[later] != source:
            continue
        asked += 1
        if run.stamps[later] >= stamp - leeway:
            lead += 1
        elif run.stamps[later] >= floor:
            lead, lowest = lead - 1, min(lowest, run.stamps[later])
        if lead < 0:
            return lowest
        if asked == WITNESSES:
            return stamp
    return _UNDECIDED if run.unfinished[source] else stamp


@short_kernel
def _run_clocks(run: _Run, leeway: int, arrivals: Array) -> int:
    """Returns how many jumps failed."""
    strays = 0
    for row in range(len(arrivals)):
        source, stamp = run.source_codes[row], run.stamps[row]
        if stamp > run.clocks[source] + leeway and not run.waiting[source]:
            stamp = _confirmed(run, row, leeway)
            run.waiting[source] = stamp == _UNDECIDED
            strays += _UNDECIDED < stamp < run.stamps[row]
        if run.waiting[source]:
            arrivals[row] = _UNDECIDED
        else:
            arrivals[row] = run.clocks[source] = max(run.clocks[source], stamp)
    return strays


class Arrived(NamedTuple):
    records: Records
    arrivals: Array
    clocks: dict[Source, int]
    held: dict[Source, Records]  # from a jump on, until more of their partition has been read
    strays: int


def arrive(
    records: Records, clocks: dict[Source, int], unfinished: Container[Source], leeway: int, now: int
) -> Arrived:
    """`unfinished` has the partitions of which there is more to read. A move of over `leeway` is a jump."""
    stamps, sources, latest = records.timestamps, records.sources, now // 1000
    run = _Run(
        stamps=1000 * np.where(stamps < 0, latest, np.minimum(stamps, latest)),
        source_codes=records.source_codes,
        clocks=np.array([clocks[source] for source in sources], np.int64),
        unfinished=np.array([source in unfinished for source in sources], bool),
        waiting=np.zeros(len(sources), bool),
    )
    strays = _run_clocks(run, leeway, arrivals := np.empty(len(stamps), np.int64))
    held = {
        sources[code]: records.take(np.flatnonzero((arrivals == _UNDECIDED) & (records.source_codes == code)))
        for code in np.flatnonzero(run.waiting).tolist()
    }
    if held:
        rows = np.flatnonzero(arrivals != _UNDECIDED)
        records, arrivals = records.take(rows), arrivals[rows]
    return Arrived(records, arrivals, dict(zip(sources, run.clocks.tolist(), strict=True)), held, strays)


def restamped(records: Records, decoder: Decoder) -> Records:
    """In place of a timestamp that is missing or from before 2000: the click's own time, or it taken for seconds."""
    if records.timestamps.min(initial=EARLIEST) >= EARLIEST:
        return records
    stamps = records.timestamps.copy()
    rows = np.array([row for row in np.flatnonzero(stamps < EARLIEST).tolist() if records.values[row]], np.int64)
    stamps[(stamps >= EARLIEST // 1000) & (stamps < EARLIEST // 200)] *= 1000
    if len(rows):
        wrong = records.take(rows)
        mapped = decoder.decode(wrong.values, wrong.keys, wrong.partitions)
        for batch, places in ((mapped.clicks, mapped.click_rows), (mapped.sessions, mapped.session_rows)):
            if batch:
                usable = batch.times >= 1000 * EARLIEST
                stamps[rows[places[usable]]] = batch.times[usable] // 1000
        topic, partition = wrong.sources[0]
        warn_rarely(
            "no timestamps",
            f"{topic}[{partition}] has records with no timestamp, or one from before 2000, so their clicks' own times "
            "stand in; mend the producer, or set message.timestamp.type=LogAppendTime on the topic",
        )
    return records._replace(timestamps=stamps)
