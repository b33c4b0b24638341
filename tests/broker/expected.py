"""What a worker must publish, by the library."""

from clickmine import Miner


def comparable(snapshot):
    """Without the times, which a library miner doesn't have."""
    return snapshot | {"window": {name: snapshot["window"][name] for name in ("sessions", "total")}}


def step_snapshots(key, sessions, **settings):
    return [snapshot.to_dict() for snapshot in Miner(key=key, **settings).extend(sessions)]


def assert_steps(published, key, sessions, **settings):
    """Each step's snapshot is there once and in order; any other is right and names another total."""
    totals = [snapshot["window"]["total"] for snapshot in published]
    assert totals == sorted(set(totals))
    steps = [comparable(snapshot) for snapshot in published if snapshot["trigger"] == "step"]
    expected = step_snapshots(key, sessions, **settings)
    assert [one["window"]["total"] for one in steps] == [one["window"]["total"] for one in expected]
    assert steps == expected
    miner, fed = Miner(key=key, **settings), 0
    for snapshot in (snapshot for snapshot in published if snapshot["trigger"] == "timer"):
        miner.extend(sessions[fed : snapshot["window"]["total"]])
        fed = snapshot["window"]["total"]
        assert comparable(snapshot) == miner.snapshot("timer").to_dict()
