"""Topics on services that refuse or hide settings. The real broker stands in, behind an admin client that does so."""

from concurrent.futures import Future

import pytest
from confluent_kafka import KafkaError, KafkaException

from clickmine.kafka import topics
from clickmine.kafka.cluster import Cluster
from clickmine.kafka.settings import AppSettings, ClusterSettings, WorkerSettings
from clickmine.model.errors import ClickmineError


class Service:
    def __init__(self, admin, allows, shows):
        self._admin, self._allows, self._shows, self.created = admin, allows, shows, {}

    def __getattr__(self, name):
        return getattr(self._admin, name)

    def create_topics(self, news, **options):
        (new,), refusal = news, Future()
        if all(self._allows(name, value) for name, value in new.config.items()):
            self.created[new.topic.split("-", 2)[2]] = new.config
            return self._admin.create_topics(news, **options)
        refusal.set_exception(KafkaException(KafkaError(KafkaError.POLICY_VIOLATION, "not on this plan")))
        return {new.topic: refusal}

    def describe_configs(self, resources, **options):
        ((resource, answer),), shown = self._admin.describe_configs(resources, **options).items(), Future()
        shown.set_result({name: entry for name, entry in answer.result().items() if self._shows(name)})
        return {resource: shown}


def prepare(app, allows, shows=lambda _: True):
    cluster = Cluster(ClusterSettings.of(bootstrap=app.bootstrap))
    cluster.admin = Service(cluster.admin, allows, shows)
    topics.prepare(cluster, AppSettings.of(app_id=app.id), WorkerSettings.of(input=[app.input], partitions=1))
    return cluster.admin.created


def test_confluent_clouds_floors_cost_no_setting(new_app, caplog):
    floors = {"segment.bytes": 52_428_800, "segment.ms": 14_400_000}
    created = prepare(new_app(), lambda name, value: name not in floors or int(value) >= floors[name])
    assert floors.keys() <= created["state"].keys() and not caplog.text


def test_just_the_optional_settings_that_are_refused_are_dropped(new_app, caplog):
    few = {"cleanup.policy", "retention.ms", "delete.retention.ms"}
    created = prepare(new_app(), lambda name, _: name in few, few.__contains__)
    assert {role: set(config) for role, config in created.items()} == {
        "shuffle": {"cleanup.policy", "retention.ms"},
        "state": {"cleanup.policy", "delete.retention.ms"},
        "patterns": {"cleanup.policy"},
        "dead-letters": {"cleanup.policy", "retention.ms"},
    }
    assert "was created without max.message.bytes" in caplog.text and "doesn't show retention.bytes" in caplog.text


def test_a_required_setting_is_never_dropped_and_is_still_checked(new_app):
    app = new_app()
    with pytest.raises(ClickmineError, match=r"-shuffle: not on this plan; it needs .*retention.ms=-1"):
        prepare(app, lambda name, value: (name, value) != ("retention.ms", "-1"))
    assert not app.partitions(app.topic("shuffle"))
    app.create(app.topic("shuffle"), 1, {"retention.ms": "1000000"})
    with pytest.raises(ClickmineError, match="would lose data"):
        prepare(app, lambda *_: True, {"retention.ms"}.__contains__)


class SlowToLead(Service):
    """Its first answers about a topic's offsets are errors."""

    def __init__(self, admin, errors):
        super().__init__(admin, lambda *_: True, lambda _: True)
        self.errors = errors

    def list_offsets(self, asked, **options):
        if self.errors:
            raise KafkaException(KafkaError(self.errors.pop()))
        return self._admin.list_offsets(asked, **options)


def test_a_new_topic_is_not_written_until_its_partitions_have_leaders(new_app):
    cluster = Cluster(ClusterSettings.of(bootstrap=(app := new_app()).bootstrap))
    passing = [KafkaError.LEADER_NOT_AVAILABLE, KafkaError.NOT_LEADER_FOR_PARTITION, KafkaError.UNKNOWN_TOPIC_OR_PART]
    cluster.admin = SlowToLead(cluster.admin, passing)
    topics.ensure_input(cluster, app.topic("new"))
    assert not cluster.admin.errors
    cluster.admin.errors = [KafkaError.TOPIC_AUTHORIZATION_FAILED]
    with pytest.raises(ClickmineError, match="grant the ACLs"):
        topics.ensure_input(cluster, app.topic("denied"))


def test_an_app_starts_while_some_brokers_have_not_heard_of_its_new_topics(new_app):
    cluster, known = Cluster(ClusterSettings.of(bootstrap=(app := new_app()).bootstrap)), set()
    count_of, ends_of = cluster.partition_count, cluster.ends

    def ends(sources):
        found = ends_of(sources)
        known.update(topic for topic, _ in found)
        return found

    # Once a topic has leaders, a broker that lags answers.
    cluster.ends, cluster.partition_count = ends, lambda topic: 0 if topic in known else count_of(topic)
    layout = topics.prepare(cluster, AppSettings.of(app_id=app.id), WorkerSettings.of(input=[app.input], partitions=3))
    assert layout.partitions == len(app.partitions(app.topic("patterns"))) == 3
