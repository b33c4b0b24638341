"""Exact itemsets and positive and negative sequences over a sliding window of sessions."""

lazy from clickmine.explore.analysis import Analysis, mine
lazy from clickmine.explore.example import write_example
lazy from clickmine.miner import Miner
lazy from clickmine.model.errors import ClickmineError
lazy from clickmine.model.snapshot.snapshot import Snapshot

__all__ = ["Analysis", "ClickmineError", "Miner", "Snapshot", "mine", "write_example"]
