"""A short run of the fault harness, and proof that it can fail."""

import pytest

from tests.broker.chaos import AT_A_STEP, TIMED, WORKER_FAULTS, Chaos
from tests.broker.jars import JarCluster


def test_a_kill_at_each_step_of_a_commit_loses_and_doubles_nothing(bootstrap):
    chaos = Chaos(bootstrap, seed=1)
    chaos.run(AT_A_STEP)
    assert chaos.compacted


def test_nor_do_zombies_timeouts_rebalances_and_a_broker_restart(kafka_jars):
    with JarCluster(controller_apart=True) as cluster:
        chaos = Chaos(cluster.bootstrap, 2, cluster, window=TIMED)
        chaos.run([*WORKER_FAULTS[len(AT_A_STEP) :], "broker restart"])
    assert chaos.snapshots > 50


@pytest.mark.parametrize(
    ("bug", "fault"), [("commit_early", "kill route commit_early"), ("forget_open_sessions", "kill mine produce")]
)
def test_the_harness_catches_a_broken_worker(bootstrap, bug, fault):
    with pytest.raises(AssertionError) as caught:
        Chaos(bootstrap, 3, bug=bug).run([fault] * 2)
    assert caught.traceback[-1].name == "assert_published"
