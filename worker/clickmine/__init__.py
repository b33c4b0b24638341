"""Exact itemsets and positive and negative sequences over a sliding window of sessions."""

from clickmine.mining.miner import Miner
from clickmine.mining.snapshot import Snapshot

__all__ = ["Miner", "Snapshot"]
