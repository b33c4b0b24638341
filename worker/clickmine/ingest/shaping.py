"""The user's rules for which items count, and under which names."""

import re
from functools import lru_cache

from clickmine.ingest.settings import InputSettings


class Shaper:
    """Keeps, drops and rewrites items, in that order."""

    def __init__(self, settings: InputSettings) -> None:
        self._keep = list(map(re.compile, settings.keep))
        self._drop = list(map(re.compile, settings.drop))
        self._rewrites = [(re.compile(expression), text) for expression, text in settings.rewrites]
        self.active = bool(self._keep or self._drop or self._rewrites)
        self.shape = lru_cache(maxsize=1 << 16)(self._shape)

    def _shape(self, item: str) -> str | None:
        kept = not self._keep or any(expression.search(item) for expression in self._keep)
        if not kept or any(expression.search(item) for expression in self._drop):
            return None
        for expression, replacement in self._rewrites:
            item = expression.sub(replacement, item)
        return item or None
