"""Reading what an app has written, without joining its groups or committing anything."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

from clickmine.kafka.cluster import Cluster, explained
from clickmine.kafka.mine_stage import unusable
from clickmine.kafka.reader import SPARING, Reader
from clickmine.kafka.settings import AppSettings
from clickmine.kafka.state_records import StateRecords, Superseded
from clickmine.miner import Miner
from clickmine.model.errors import ClickmineError, did_you_mean
from clickmine.model.mining_settings import MiningSettings
from clickmine.pipeline.formats.codec import FormatError
from clickmine.pipeline.route import owner_of
from clickmine.pipeline.sessions.clocks import Source
from clickmine.pipeline.settings import Plan
from clickmine.pipeline.task import KeyTask
from clickmine.pipeline.windows import SearchBudget

_TRIES = 3
_MEND = "check --app-id, or start a worker"


class Lookup:
    """A topic as it is now, tombstones and all. Its methods may run in different threads."""

    def __init__(self, cluster: Cluster, topic: str, group: str, mend: str = _MEND) -> None:
        self._cluster, self._group, self.sources = cluster, group, cluster.sources(topic, mend)
        with explained(f"read {topic}"):
            self._starts, self._ends = cluster.starts(self.sources), cluster.ends(self.sources, committed=True)

    @classmethod
    def of_snapshots(cls, cluster: Cluster, app: AppSettings) -> Lookup:
        return cls(cluster, app.topic("patterns"), app.group("reader"))

    def rounds(self, first_size: int = 32) -> Iterator[Iterator[Any]]:
        """The newest records, then ever longer stretches before them. Read each before asking for the next."""
        ends, size = self._ends, first_size
        with closing(Reader(self._cluster, self._group, SPARING)) as reader:
            while ends := {source: end for source, end in ends.items() if end > self._starts[source]}:
                starts = {source: max(self._starts[source], end - size) for source, end in ends.items()}
                yield reader.between(starts, ends)
                ends, size = starts, 8 * size

    def latest[Kept](self, part: Callable[[Any], Kept]) -> dict[str, Kept]:
        """Some part of each key's latest record, unless that is a tombstone."""
        found: dict[str, Kept | None] = {}
        for records in self.rounds():
            older = (record for record in records if key_of(record) not in found)
            found |= {key_of(record): None if record.value() is None else part(record) for record in older}
        return {key: kept for key, kept in found.items() if kept is not None}

    def latest_of(self, key: str) -> bytes | None:
        for records in self.rounds():
            if newest := deque((record for record in records if key_of(record) == key), maxlen=1):
                value: bytes | None = newest[0].value()
                return value
        return None

    def no_such_key(self, key: str) -> ClickmineError:
        nearest = did_you_mean(key, list(self.latest(key_of)))
        return ClickmineError(f"there is no key {key!r}{nearest or '; `clickmine show` lists the keys'}")

    def follow(self) -> Iterator[list[Any]]:
        """What comes from now on: a list, perhaps empty, a few times a second."""
        with closing(Reader(self._cluster, self._group, SPARING)) as reader:
            for source, end in self._ends.items():
                reader.follow(source, end)
            while True:
                yield reader.read(100, 0.2).messages


def key_of(record: Any) -> str:
    return (record.key() or b"").decode(errors="replace")


def _restored(cluster: Cluster, app: AppSettings, source: Source, plan: Plan, key: str) -> KeyTask:
    with explained(f"read {source[0]}"):
        starts, ends = cluster.starts([source]), cluster.ends([source], committed=True)
    task, group = KeyTask(source[1], plan, SearchBudget()), app.group("reader")
    with closing(StateRecords(cluster, group, source)) as latest:
        with closing(Reader(cluster, group, SPARING)) as reader:
            for record in reader.between(starts, ends):
                latest.keep_latest(record)
        task.restore(latest, key)
    return task


def committed_miner(cluster: Cluster, app: AppSettings, key: str, settings: MiningSettings) -> Miner:
    sources = cluster.sources(app.topic("state"), _MEND)
    source, plan = sources[owner_of(key, len(sources))], Plan(settings, partitions=len(sources))
    for tries_left in reversed(range(_TRIES)):
        try:
            miners = _restored(cluster, app, source, plan, key).state.windows.miners
            break
        except (FormatError, Superseded) as error:  # compaction may have removed what a later transaction replaced
            if not tries_left:
                place = f"the state in {source[0]}[{source[1]}]"
                raise unusable(place, error) if isinstance(error, FormatError) else error from None
    if key not in miners:
        raise Lookup.of_snapshots(cluster, app).no_such_key(key)
    return miners[key]
