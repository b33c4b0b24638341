"""Exact itemsets and positive and negative sequences over a sliding window of sessions."""

from clickmine.miner import Miner
from clickmine.model.snapshot.snapshot import Snapshot

__all__ = ["Miner", "Snapshot"]
