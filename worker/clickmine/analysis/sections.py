"""The table of a snapshot's sections. JSON, the schema, tables, CSV, pandas and the page all take them from here.

To add one, write a file like watched.py, with a `Section` subclass and a function that makes it from `Counts`, and
give it a line below. `make schema` then rewrites schemas/snapshot.schema.json.
"""

from collections.abc import Callable
from typing import Any

from clickmine.analysis import changes, funnels, mined, transitions, watched
from clickmine.analysis.findings import section as findings
from clickmine.mining.counts import Counts
from clickmine.model.snapshot.section import Section, UnwrittenSection
from clickmine.model.snapshot.snapshot import Kind, Snapshot

# In the order of the JSON.
SECTIONS: dict[Kind, Callable[[Counts], Section[Any] | UnwrittenSection]] = {
    watched.Watched: watched.find,
    changes.Changes: changes.find,
    mined.FrequentItems: mined.frequent_items,
    mined.Itemsets: mined.itemsets,
    mined.Sequences: mined.sequences,
    mined.NegativeSequences: mined.negative_sequences,
    funnels.Funnels: funnels.find,
    findings.Findings: findings.find,
    transitions.Transitions: transitions.find,
}


def read_snapshot(text: bytes) -> Snapshot:
    return Snapshot.from_json(text, SECTIONS)
