"""A stage's place in its consumer group. This consumer only owns partitions; a Reader reads them."""

from collections.abc import Callable
from typing import Any

from confluent_kafka import OFFSET_END, Consumer, KafkaException, TopicPartition

from clickmine.kafka.cluster import Cluster, client, failure, is_denied, warn_of
from clickmine.pipeline.sessions.clocks import Source

Notice = Callable[[set[Source]], None]


class Membership:
    def __init__(self, cluster: Cluster, group: str, instance_id: str | None) -> None:
        static = {"group.instance.id": instance_id} if instance_id else {}
        self._consumer = client(Consumer, cluster.settings.client() | {"group.id": group} | static)
        self._group = group
        self.owned: set[Source] = set()
        self.joined = False

    def join(self, topics: list[str], on_gain: Notice, on_loss: Notice) -> None:
        """The callbacks run inside `poll`."""

        def assigned(consumer: Consumer, places: list[TopicPartition]) -> None:
            idle = [TopicPartition(place.topic, place.partition, OFFSET_END) for place in places]
            consumer.incremental_assign(idle)
            consumer.pause(idle)
            gained = {(place.topic, place.partition) for place in places}
            self.owned |= gained
            self.joined = True
            on_gain(gained)

        # Polls fall between transactions, so a revoked partition has nothing left to commit, like a lost one.
        def taken(consumer: Consumer, places: list[TopicPartition]) -> None:
            lost = {(place.topic, place.partition) for place in places}
            self.owned -= lost
            on_loss(lost)

        self._consumer.subscribe(topics, on_assign=assigned, on_revoke=taken, on_lost=taken)

    def poll(self) -> None:
        try:
            while event := self._consumer.poll(0):
                if error := event.error():
                    if error.fatal() or is_denied(error) or error.name() in _HOPELESS:
                        raise failure(f"take part in the group {self._group}", error)
                    if error.name() not in ("_PARTITION_EOF", "_AUTO_OFFSET_RESET"):
                        warn_of(error)
        except KafkaException as error:
            raise failure(f"take part in the group {self._group}", error.args[0]) from None

    def credentials(self) -> Any | None:
        """What lets the broker refuse a zombie's offsets, or None if this member is known to be one.

        The broker checks nothing when the member's id is empty, and only `poll` can get it a new one.
        """
        metadata = self._consumer.consumer_group_metadata()
        return metadata if self._consumer.memberid() else None

    def close(self) -> None:
        self._consumer.close()


_HOPELESS = ("INVALID_SESSION_TIMEOUT", "INCONSISTENT_GROUP_PROTOCOL", "FENCED_INSTANCE_ID", "_FATAL")
