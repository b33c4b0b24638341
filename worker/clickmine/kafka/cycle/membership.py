"""A stage's place in its consumer group. This consumer only owns partitions; a Reader reads them."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from confluent_kafka import OFFSET_END, Consumer, KafkaException, TopicPartition

from clickmine.kafka.cluster import Cluster, client, failure, is_denied, warn_of
from clickmine.pipeline.sessions.clocks import Source
from clickmine.telemetry.logs import warn_rarely

Notice = Callable[[set[Source]], None]
_SESSIONS_TO_JOIN = 10


def _close_quietly(consumer: Consumer) -> None:
    with suppress(KafkaException):
        consumer.close()


class Membership:
    def __init__(self, cluster: Cluster, group: str, instance_id: str | None) -> None:
        static = {"group.instance.id": instance_id} if instance_id else {}
        self._config = cluster.settings.client() | {"group.id": group} | static
        self._consumer = client(Consumer, self._config)
        self._group, self._patience = group, _SESSIONS_TO_JOIN * cluster.settings.session_seconds
        self._give_up_at: float | None = None  # while it waits for an assignment
        self.owned: set[Source] = set()
        self.joined = False

    def join(self, topics: list[str], on_gain: Notice, on_loss: Notice) -> None:
        """The callbacks run inside `poll`."""

        def assigned(consumer: Consumer, places: list[TopicPartition]) -> None:
            if consumer is not self._consumer:
                return
            idle = [TopicPartition(place.topic, place.partition, OFFSET_END) for place in places]
            consumer.incremental_assign(idle)
            consumer.pause(idle)
            gained = {(place.topic, place.partition) for place in places}
            self.owned |= gained
            self.joined, self._give_up_at = True, None
            on_gain(gained)

        # Polls fall between transactions, so a revoked partition has nothing left to commit, like a lost one.
        def taken(consumer: Consumer, places: list[TopicPartition]) -> None:
            if consumer is not self._consumer:
                return
            self._give_up_at = time.monotonic() + self._patience
            lost = {(place.topic, place.partition) for place in places}
            self.owned -= lost
            on_loss(lost)

        self._join_again = partial(self.join, topics, on_gain, on_loss)
        self._give_up_at = time.monotonic() + self._patience
        self._consumer.subscribe(topics, on_assign=assigned, on_revoke=taken, on_lost=taken)

    def _start_over(self) -> None:
        """A join that a broker's restart cut short may never end. With nothing owned, a new client costs nothing."""
        warn_rarely(f"join {self._group}", f"no answer from the group {self._group}, so this worker joins it anew")
        stuck, self._consumer = self._consumer, client(Consumer, self._config)
        threading.Thread(target=_close_quietly, args=(stuck,), daemon=True).start()
        self._join_again()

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
        if not self.owned and self._give_up_at and time.monotonic() > self._give_up_at:
            self._start_over()

    def credentials(self) -> Any | None:
        """What lets the broker refuse a zombie's offsets, or None if this member is known to be one.

        The broker checks nothing when the member's id is empty, and only `poll` can get it a new one.
        """
        metadata = self._consumer.consumer_group_metadata()
        return metadata if self._consumer.memberid() else None

    def close(self) -> None:
        self._consumer.close()


_HOPELESS = ("INVALID_SESSION_TIMEOUT", "INCONSISTENT_GROUP_PROTOCOL", "FENCED_INSTANCE_ID", "_FATAL")
