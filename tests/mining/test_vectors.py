"""Worked cases: the papers' tables and a generated shop."""

import json
from pathlib import Path

import pytest

from clickmine import Miner
from tests.mining.twin import SECTIONS, assert_agrees, steps_of

CASES = sorted((Path(__file__).parent / "vectors").glob("*.json"))


def spelt(pattern):
    return " ".join("!" * absent + item for item, absent in steps_of(pattern))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_worked_case(path):
    case = json.loads(path.read_text())
    sessions = [session.split() for session in case["sessions"]]
    miner = Miner(**case["settings"])
    miner.extend(sessions)
    snapshot = miner.snapshot().to_dict()
    for name in SECTIONS:
        listed = {spelt(row): [row[column] for column in case["columns"][1:]] for row in snapshot[name]["patterns"]}
        assert listed == {row[0]: pytest.approx(row[1:], rel=1e-6) for row in case[name]}
        assert snapshot[name]["truncated"] == (name in case["truncated"])
    half = {spelt(row) for row in snapshot["itemsets"]["patterns"] if row.get("half_frequent")}
    assert half == set(case.get("half_frequent_itemsets", ()))
    assert_agrees(snapshot, sessions)
