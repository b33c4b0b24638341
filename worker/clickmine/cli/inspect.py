"""clickmine inspect"""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from clickmine.cli.options import Given
from clickmine.ingest.choosing import sample_of
from clickmine.ingest.faults import SKIPS, explain
from clickmine.ingest.files.click_file import ClickFile, open_file
from clickmine.ingest.files.settings import FileSettings
from clickmine.ingest.guess import guess_fields, guess_segments, guess_shaping, segment_samples
from clickmine.ingest.mapper import Mapped
from clickmine.ingest.records.decoder import Decoder
from clickmine.ingest.records.registry import RegistryDown, RegistrySettings
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.time_fields import Sample
from clickmine.ingest.times import are_only_dates
from clickmine.kafka.settings import ClusterSettings
from clickmine.model.errors import ClickmineError
from clickmine.model.goals import guess_goal
from clickmine.model.sessions import NO_TIME
from clickmine.model.snapshot.tables import Table
from clickmine.model.text import date_of, printable
lazy from clickmine.kafka.cluster import Cluster
lazy from clickmine.kafka.lookup import Lookup
lazy from clickmine.kafka.records import values_and_keys

_SAMPLE, _FIRST, _COMMONEST = 2000, 5, 10
Read = Callable[[Given], Mapped]


def _topic_sample(cluster: Cluster, topic: str, framing: RegistrySettings) -> tuple[Sample | None, Read]:
    lookup, records = Lookup(cluster, topic, "clickmine-inspect", "check its name"), list[Any]()
    for older in lookup.rounds(_SAMPLE // len(lookup.sources) + 1):
        if len(records := [*(one for one in older if one.value() is not None), *records][-_SAMPLE:]) > _SAMPLE // 10:
            break
    if not records:
        raise ClickmineError(f"the topic {topic} holds no records")
    values, keys = values_and_keys(records, bool(framing.schema_registry))
    partitions, unframe, plain = [record.partition() for record in records], framing.unframe(), []
    decoder = Decoder(InputSettings.of(), unframe)
    for value in values:
        with suppress(ValueError, RecursionError):  # reported with the rest
            plain.append(decoder.plain(value))
    return sample_of(plain), lambda given: Decoder(InputSettings.of(**given), unframe).decode(
        values, keys, partitions.copy
    )


def _file_sample(file: ClickFile) -> tuple[Sample | None, Read]:
    def read(given: Given) -> Mapped:
        file.settings = InputSettings.of(**given)
        mapped = next(file.batches(), None)
        if not mapped:
            raise ClickmineError(f"{file.name} has no rows")
        return mapped

    return file.sample(), read


def _counts(mapped: Mapped) -> tuple[Counter[str], Counter[str], int]:
    batches = [batch for batch in (mapped.clicks, mapped.sessions) if batch]
    items, keys = (
        Counter(one for batch in batches for one in getattr(batch, name).values()) for name in ("items", "keys")
    )
    del items[""]  # clicks that only show whose session it is
    sessions = len(set(mapped.clicks.sessions.values())) if mapped.clicks else 0
    return items, keys, sessions + len(mapped.sessions or ())


def _segment_row(name: str, sessions: Counter[str]) -> tuple[str, str, str]:
    commonest = ", ".join(f"{value} {count:,}" for value, count in sessions.most_common(_FIRST))
    return name, f"{len(sessions):,}", commonest


def _tables(mapped: Mapped) -> list[Table]:
    def when(moment: int) -> str:
        return "none" if moment == NO_TIME else date_of(moment // 1000)

    found = []
    if clicks := mapped.clicks:
        ids = (re.sub("[\x1e\x1f]+", " ", one).strip() for one in clicks.sessions.values())
        rows = zip(clicks.items.values()[:_FIRST], ids, clicks.keys.values(), map(when, clicks.times), strict=False)
        found.append(("The first clicks", ["item", "session", "key", "time (UTC)"], list(rows)))
    if sessions := mapped.sessions:
        lines = [
            (" ".join(items), key)
            for items, key in zip(sessions.as_lists()[:_FIRST], sessions.keys.values(), strict=False)
        ]
        found.append(("The first sessions", ["items", "key"], lines))  # type: ignore[arg-type]
    items, keys, _ = _counts(mapped)
    problems = Counter(map(explain, mapped.faults.values()))
    for name, counts in (("item", items), ("key", keys), ("fault", problems)):
        commonest = [(text, f"{count:,}") for text, count in counts.most_common(_COMMONEST)]
        found.append((f"The commonest of {len(counts):,} {name}s", [name, "count"], commonest))  # type: ignore[arg-type]
    segments = [_segment_row(name, one.sessions) for name, one in segment_samples(mapped).items()]
    found.append(("Segments", ["segment", "values", "the commonest, with their sessions"], segments))  # type: ignore[arg-type]
    return [
        Table(title, names, [[printable(cell[:200]) for cell in row] for row in rows])
        for title, names, rows in found
        if rows
    ]


def inspect(
    source: Annotated[str, typer.Argument(help="A file or, with --bootstrap, a topic.")],
    connection: Annotated[Given, ClusterSettings],
    reading: Annotated[Given, InputSettings],
    options: FileSettings,
    framing: RegistrySettings,
) -> None:
    """Sample a topic or a file, and print a configuration for it. Commits no offsets."""
    is_topic = "bootstrap" in connection and source != "-" and not Path(source).exists()
    where: Given = {}
    with ExitStack() as stack:
        try:
            if is_topic:
                sample, read = _topic_sample(Cluster(ClusterSettings.of(**connection)), source, framing)
                where = {"bootstrap": connection["bootstrap"], "input": [source], "app_id": f"{source}-mining"}
            else:
                lenient = options.model_copy(update={"skip_bad_rows": True})
                sample, read = _file_sample(
                    stack.enter_context(open_file(source, InputSettings.of(**reading), lenient))
                )
                where = options.model_dump(exclude_unset=True)
            given, notes = guess_fields(reading, sample) if sample else (reading, [])
            given, more = guess_shaping(given, *_counts(read(given)))
            mapped = read(given := guess_segments(given, sample or {}, read))
        except RegistryDown as outage:
            raise ClickmineError(f"can't reach the schema registry: {outage}") from None
    readable = len(mapped.click_rows) + len(mapped.session_rows)
    unmined = f"{len(mapped.faults):,} unreadable, {mapped.skipped.total():,} skipped"
    summary = f"A sample of {source}: {readable:,} read, {unmined}."
    more += [f"Skipped {count:,}: {SKIPS[cause]}." for cause, count in mapped.skipped.items()]
    if (timed := mapped.clicks or mapped.sessions) and are_only_dates(timed.times):
        more.append("The times are only dates, which give no order within a day.")
    if goal := timed and guess_goal(timed.items):
        more.append(f"{goal!r} looks like the goal, by its name.")
        given = given | {"goals": [goal]}
    elif timed:
        more.append("No item of the sample looks like a goal. For a funnel and drivers, add goals = [ITEM].")
    if is_topic and (connection["kafka"] or framing.schema_registry):
        more.append("Add your kafka and schema_registry settings; they may hold secrets, so they are not printed.")
    # As comments, so that the whole output is a configuration file.
    parts = [printable(summary), *(table.as_text() for table in _tables(mapped)), *map(printable, notes + more)]
    print("\n".join(f"# {line}".rstrip() for line in "\n\n".join(parts).split("\n")), end="\n\n")
    if not readable:
        causes = [*notes, *map(explain, mapped.faults.values()), "all of it is skipped"]
        raise ClickmineError(f"none of the sample can be read: {causes[0]}")
    for name, value in (where | given).items():
        if value != {}:
            print(f"{name} = {msgspec.json.encode(value).decode()}")
