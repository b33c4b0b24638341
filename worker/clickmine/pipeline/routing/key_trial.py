"""Telling from a new app's first clicks whether the records' keys are visitors' ids, which can't be mined."""

from collections import Counter

from clickmine.model.errors import ClickmineError
from clickmine.model.sessions import Clicks, Sessions

_ODD_KEYS, _DAMNING_KEYS = 20, 1000
_FEW_SESSIONS = 5  # a key with fewer lists no pattern under the default min_count
_LEAST_SESSIONS, _MOST_CLICKS = 2000, 200_000


class KeyTrial:
    def __init__(self, max_keys: int, earlier_keys: int = 0) -> None:
        """`earlier_keys` are from before a restart, so that a crash loop doesn't fill the app."""
        self._damning, self._earlier_keys = min(_DAMNING_KEYS, max_keys), earlier_keys
        self._sessions: Counter[str] = Counter()  # by key
        self._seen: set[tuple[str, bytes]] = set()
        self._clicks = 0

    def note(self, batch: Clicks | Sessions) -> None:
        keys = batch.keys.values().tolist()
        if isinstance(batch, Clicks):
            ends = batch.sessions.lengths.cumsum().tolist()
            ids = map(batch.sessions.text.__getitem__, map(slice, [0, *ends], ends, strict=False))
            new = set(zip(keys, ids, strict=True)) - self._seen
            self._seen |= new
            keys = [key for key, _ in new]
        self._sessions.update(keys)
        self._clicks += len(batch)

    @property
    def suspect(self) -> bool:
        """Whether most sessions belong to keys that have only a few."""
        scattered = sum(count for count in self._sessions.values() if count < _FEW_SESSIONS)
        return len(self._sessions) >= _ODD_KEYS and 2 * scattered > self._sessions.total()

    @property
    def suspect_keys(self) -> int:
        return self._earlier_keys + len(self._sessions) * self.suspect

    @property
    def grave(self) -> bool:
        return self.suspect_keys >= self._damning

    @property
    def full(self) -> bool:
        return self._clicks >= _MOST_CLICKS

    def passed(self) -> bool:
        """False while it is too early to tell. Raises ClickmineError if the keys have failed."""
        if self.grave and self.suspect:
            raise ClickmineError(
                f"{self._sessions.total():,} of the app's first sessions have {len(self._sessions):,} record keys, "
                "which look like visitors' ids, and each key is mined apart; set --key =all to mine all together, or "
                "--key to a field such as a site; if the record keys are right, say so with --key @key"
            )
        return self.full or (self._sessions.total() >= _LEAST_SESSIONS and not self.suspect)
