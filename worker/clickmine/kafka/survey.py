"""What the cluster looked like a moment ago. One thread looks; the stages only read."""

from typing import NamedTuple

from confluent_kafka import KafkaError, KafkaException

from clickmine.kafka.cluster import Cluster
from clickmine.pipeline.sessions import clocks
from clickmine.pipeline.sessions.clocks import Source


class Survey(NamedTuple):
    began: int
    partition_counts: dict[str, int]  # of the input topics
    ends: dict[Source, int]  # of those and the shuffle topic

    @property
    def inputs(self) -> list[Source]:
        return [(topic, partition) for topic, count in self.partition_counts.items() for partition in range(count)]

    def lag(self, positions: dict[Source, int]) -> int:
        return sum(max(0, self.ends.get(source, 0) - position) for source, position in positions.items())


class Surveyor:
    def __init__(self, cluster: Cluster, inputs: tuple[str, ...], shuffle: list[Source]) -> None:
        self._cluster, self._inputs, self._shuffle = cluster, inputs, shuffle
        self.latest = Survey(0, {topic: len(cluster.sources(topic)) for topic in inputs}, {})

    def look(self) -> None:
        """Raises KafkaException, and then the last survey stands, which holds the clocks back."""
        began, counts = clocks.now(), {topic: self._cluster.partition_count(topic) for topic in self._inputs}
        for topic, count in counts.items():
            if not count:
                raise KafkaException(KafkaError(KafkaError.UNKNOWN_TOPIC_OR_PART, f"the input topic {topic} is gone"))
        survey = Survey(began, counts, {})
        self.latest = survey._replace(ends=self._cluster.ends(survey.inputs + self._shuffle))
