"""What the stages write."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from clickmine.ingest.faults import CAUSES, Fault
from clickmine.telemetry import metrics

Role = Literal["shuffle", "state", "patterns", "dead-letters", "matches"]
Headers = list[tuple[str, str | bytes | None]]

ANY_PARTITION = -1
MAX_INTERNAL_BYTES = 900_000
_FRAMING_BYTES = 200

for _cause in CAUSES:
    metrics.DEAD_LETTERS.labels(_cause)


class Outgoing(NamedTuple):
    role: Role
    partition: int
    key: bytes | None
    value: bytes | None
    headers: Headers | None = None


@dataclass
class Outbox:
    """One transaction's records, buffered until it opens."""

    records: list[Outgoing] = field(default_factory=list)
    # These count for nothing until `records` commit, so they may go ahead in transactions of their own.
    ahead: list[Outgoing] = field(default_factory=list)
    ledger: metrics.Ledger = field(default_factory=metrics.Ledger)

    def dead_letter(self, record: Outgoing, fault: Fault, origin: dict[str, object], max_bytes: int) -> None:
        """Add a record with its cause and origin: whole if it fits, else as much of it as does."""
        facts = {"cause": fault.cause, "error": fault.detail, **origin}
        ours: Headers = [(f"clickmine.{name}", str(value).encode()) for name, value in facts.items()]
        key, value, theirs = record.key, record.value or b"", record.headers or []
        room = max_bytes - _FRAMING_BYTES - _size(ours)
        if len(key or b"") + len(value) + _size(theirs) > room:
            ours.append(("clickmine.truncated", str(len(value)).encode()))
            key, theirs = key and key[: room // 4], theirs if _size(theirs) < room // 4 else []
            value = value[: max(0, room - len(key or b"") - _size(theirs))]
        self.records.append(record._replace(key=key, value=value, headers=[*theirs, *ours]))
        self.ledger.count(metrics.DEAD_LETTERS.labels(fault.cause))


def _size(headers: Headers) -> int:
    return sum(len(name.encode()) + len(value or b"") + 10 for name, value in headers)
