"""Reading what an app has written, without joining its groups or committing anything."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from clickmine.kafka.cluster import Cluster, explained
from clickmine.kafka.mine_stage import keep_latest, unusable
from clickmine.kafka.reader import Reader
from clickmine.kafka.settings import AppSettings
from clickmine.miner import Miner
from clickmine.model.errors import ClickmineError, did_you_mean
from clickmine.model.mining_settings import MiningSettings
from clickmine.pipeline.formats.codec import FormatError
from clickmine.pipeline.route import owner_of
from clickmine.pipeline.settings import Plan
from clickmine.pipeline.task import KeyTask
from clickmine.pipeline.windows import SearchBudget

_TRIES = 3
_MEND = "check --app-id, or start a worker"


class Lookup:
    """A topic as it is now. Its methods may run in different threads."""

    def __init__(self, cluster: Cluster, topic: str, group: str, mend: str = _MEND) -> None:
        self._cluster, self._group, self.sources = cluster, group, cluster.sources(topic, mend)
        with explained(f"read {topic}"):
            self._starts, self._ends = cluster.starts(self.sources), cluster.ends(self.sources, committed=True)

    @classmethod
    def of_snapshots(cls, cluster: Cluster, app: AppSettings) -> "Lookup":
        return cls(cluster, app.topic("patterns"), app.group("reader"))

    def rounds(self, first_size: int = 32) -> Iterator[Iterator[Any]]:
        """The newest records, then ever longer stretches before them. Read each before asking for the next."""
        ends, size = self._ends, first_size
        with closing(Reader(self._cluster, self._group)) as reader:
            while ends := {source: end for source, end in ends.items() if end > self._starts[source]}:
                starts = {source: max(self._starts[source], end - size) for source, end in ends.items()}
                yield (record for record in reader.between(starts, ends) if record.value() is not None)
                ends, size = starts, 8 * size

    def latest(self, key: str | None = None) -> dict[str, Any]:
        """Each key's latest record. With a key, it stops at the round that has it."""
        found: dict[str, Any] = {}
        for records in self.rounds():
            found = {key_of(record): record for record in records} | found
            if key in found:
                break
        return found

    def follow(self) -> Iterator[list[Any]]:
        """What comes from now on: a list, perhaps empty, a few times a second."""
        with closing(Reader(self._cluster, self._group)) as reader:
            for source, end in self._ends.items():
                reader.follow(source, end)
            while True:
                yield [record for record in reader.read(100, 0.2).messages if record.value() is not None]


def key_of(record: Any) -> str:
    return (record.key() or b"").decode(errors="replace")


def no_such_key(key: str, known: list[str]) -> ClickmineError:
    return ClickmineError(f"there is no key {key!r}{did_you_mean(key, known) or '; `clickmine show` lists the keys'}")


def committed_miner(cluster: Cluster, app: AppSettings, key: str, settings: MiningSettings) -> Miner:
    sources = cluster.sources(app.topic("state"), _MEND)
    source, plan = sources[owner_of(key, len(sources))], Plan(settings, partitions=len(sources))
    with closing(Reader(cluster, app.group("reader"))) as reader:
        for tries_left in reversed(range(_TRIES)):
            with explained(f"read {source[0]}"):
                starts, ends = cluster.starts([source]), cluster.ends([source], committed=True)
            task, latest = KeyTask(source[1], plan, SearchBudget()), dict[bytes, bytes]()
            for record in reader.between(starts, ends):
                keep_latest(latest, record.key(), record.value())
            try:
                task.restore(latest)
                break
            except FormatError as error:  # compaction may have removed what a later transaction replaced
                if not tries_left:
                    raise unusable(f"the state in {source[0]}[{source[1]}]", error) from None
    if key not in task.state.windows.miners:
        raise no_such_key(key, [*task.state.windows.miners, *Lookup.of_snapshots(cluster, app).latest()])
    return task.state.windows.miners[key]
