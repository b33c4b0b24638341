"""Answers of the cluster that must not be taken at their word."""

from types import SimpleNamespace

import pytest
from confluent_kafka import OFFSET_INVALID
from confluent_kafka.admin import ConfigResource

from clickmine.kafka.cluster import BrokerAway, Cluster, explained, persistently
from clickmine.kafka.settings import ClusterSettings


def test_no_offset_during_a_change_of_leader_is_asked_for_again(new_app):
    """A real change gives this answer too seldom for a test, so the first two are replaced by it."""
    app = new_app(input_partitions=2)
    app.send([{"items": ["a"]}] * 3, partition=1)
    cluster, spoilt = Cluster(ClusterSettings.of(bootstrap=app.bootstrap)), [True, True]
    real = cluster.admin

    def list_offsets(*arguments, **options):
        answers = real.list_offsets(*arguments, **options)
        if spoilt and spoilt.pop():
            (place,) = (place for place in answers if place.partition == 1)
            answers[place] = SimpleNamespace(result=lambda: SimpleNamespace(offset=OFFSET_INVALID))
        return answers

    def ends():
        with explained("read"):
            return cluster.ends([(app.input, 0), (app.input, 1)])

    cluster.admin = SimpleNamespace(list_offsets=list_offsets)
    with pytest.raises(BrokerAway):
        ends()
    assert persistently(ends) == {(app.input, 0): 0, (app.input, 1): 3}


def test_a_broker_that_has_yet_to_hear_of_a_topic_is_asked_again(new_app):
    app, attempts = new_app(), []
    cluster, late = Cluster(ClusterSettings.of(bootstrap=app.bootstrap)), app.topic("late")

    def described():
        attempts.append(app.create(late, 1) if attempts else None)
        with explained("describe it"):
            return next(iter(cluster.admin.describe_configs([ConfigResource("topic", late)]).values())).result()

    assert "cleanup.policy" in persistently(described) and len(attempts) == 2
