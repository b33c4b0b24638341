"""A batch of input records, in columns."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from clickmine.model.columns import compacted, numbered
from clickmine.native.jit import Array
from clickmine.pipeline.sessions.clocks import Source


class Records(NamedTuple):
    values: list[Any]
    keys: list[Any]
    timestamps: Array  # milliseconds, or -1
    sources: list[Source]
    source_codes: Array
    origins: Sequence[Any] = ()  # the caller's own object for each

    @staticmethod
    def joined(parts: list[Records]) -> Records:
        sources, _ = numbered(chain.from_iterable(part.sources for part in parts))
        codes = [np.array(list(map(sources.index, part.sources)), np.int64)[part.source_codes] for part in parts]
        return Records(
            values=list(chain.from_iterable(part.values for part in parts)),
            keys=list(chain.from_iterable(part.keys for part in parts)),
            timestamps=np.concatenate([part.timestamps for part in parts]),
            sources=sources,
            source_codes=np.concatenate(codes),
            origins=list(chain.from_iterable(part.origins for part in parts)),
        )

    def partitions(self) -> list[int]:
        return np.array([partition for _, partition in self.sources]).take(self.source_codes).tolist()

    def take(self, rows: Array) -> Records:
        values, keys, origins = (
            list(map(column.__getitem__, rows.tolist())) if column else []
            for column in (self.values, self.keys, self.origins)
        )
        return Records(values, keys, self.timestamps[rows], *compacted(self.sources, self.source_codes[rows]), origins)
