"""What a snapshot gives up when it is too large for a record."""

from typing import Any

import msgspec
import numpy as np

from clickmine.model.snapshot.section import Section, WrittenSection

Parts = dict[str, Section[Any] | WrittenSection]  # by the section's name


def shortened(parts: Parts, excess: int) -> Parts | None:
    """The searches' lowest-scoring rows go first, then half of each other section at a time. None if nothing can."""
    written = {name: part for name, part in parts.items() if isinstance(part, WrittenSection)}
    if any(len(part.sizes) for part in written.values()):
        return parts | _without_lowest(written, excess)
    halved = {
        name: msgspec.structs.replace(part, truncated=True, patterns=part.patterns[: len(part.patterns) // 2])
        for name, part in parts.items()
        if isinstance(part, Section) and part.patterns and not part.always_whole
    }
    return parts | halved if halved else None


def _without_lowest(written: dict[str, WrittenSection], excess: int) -> Parts:
    sections = written.values()
    owners = np.repeat(np.arange(len(sections)), [len(part.sizes) for part in sections])
    best_first = np.argsort(-np.concatenate([part.scores for part in sections]), kind="stable")
    used = np.concatenate([part.sizes for part in sections])[best_first].cumsum()
    # A section's last row has no comma to give up.
    kept = best_first[used <= used[-1] - excess - len(sections)]
    counts = np.bincount(owners[kept], minlength=len(sections)).tolist()
    return {name: part.cut_to(count) for (name, part), count in zip(written.items(), counts, strict=True)}
