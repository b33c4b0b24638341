"""What a worker must publish, by the library."""

from clickmine import Miner

_TIMED = {"oldest_ts", "newest_ts", "since_ts", "until_ts", "ts", "median_seconds"}


def _untimed(value):
    if isinstance(value, list):
        return list(map(_untimed, value))
    if not isinstance(value, dict):
        return value
    dated = {"text"} if "since_session" in value else set()
    return {name: _untimed(one) for name, one in value.items() if name not in _TIMED | dated}


def comparable(snapshot):
    """Without the times, which a library miner doesn't have."""
    return snapshot | {name: _untimed(snapshot[name]) for name in ("window", "changes", "funnels", "findings")}


def step_snapshots(key, sessions, **settings):
    return [comparable(snapshot.to_dict()) for snapshot in Miner(key=key, **settings).extend(sessions)]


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
        assert comparable(snapshot) == comparable(miner.snapshot("timer").to_dict())
