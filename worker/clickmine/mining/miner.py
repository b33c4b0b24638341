"""One key's window and its snapshots."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

from clickmine.mining.search import Search
from clickmine.mining.settings import MiningSettings
from clickmine.mining.snapshot import Snapshot, Trigger
from clickmine.mining.watch import Watch
from clickmine.mining.window import NO_TIME, Window

DEFAULT_KEY = "all"


class Miner:
    """Exact closed itemsets and positive and negative sequences of the last `window` sessions.

    A snapshot depends on the sessions and the settings alone, not on how they were batched.
    Raises ValueError for a wrong setting. Use a miner from one thread at a time.

    >>> miner = Miner(window=10, decay="none", min_count=1)
    >>> snapshots = miner.extend([["cart", "checkout"], ["cart"], ["home"]])
    >>> snapshots[-1].to_dict()["sequences"]["patterns"][0]["confidence"]
    0.5
    """

    def __init__(self, *, key: str = DEFAULT_KEY, **settings: Any) -> None:
        self._start(key, MiningSettings.of(**settings))

    @classmethod
    def with_settings(cls, key: str, settings: MiningSettings) -> Self:
        """A miner that shares settings that are already checked."""
        miner = cls.__new__(cls)
        miner._start(key, settings)
        return miner

    def _start(self, key: str, settings: MiningSettings) -> None:
        self.key, self.settings = key, settings
        self.window = Window(settings.window)
        self.watch = Watch(self.window, settings.watched_for(key), settings.negation == "nsp-ds")
        self._search: Search | None = None

    def extend(self, sessions: Iterable[Sequence[str]]) -> list[Snapshot]:
        """Add sessions, oldest first, and return a snapshot for each prune step among them.

        Empty sessions are skipped. Raises TypeError, and adds nothing, unless each is a list of str.
        """
        batch = list(sessions)
        if kinds := set(map(type, batch)) - {list, tuple}:
            if any(issubclass(kind, str | bytes | set | frozenset | dict) for kind in kinds):
                raise TypeError('a session must be a list of items, as in extend([["home", "cart"]])')
            batch = list(map(list, batch))
        try:
            self.window.append(*self.window.vocabulary.encode_lists(batch))
        except TypeError:
            wrong = next(item for session in batch for item in session if not isinstance(item, str))
            raise TypeError(f"an item must be a str, not {type(wrong).__name__}: {wrong!r:.80}") from None
        snapshots = []
        while snapshot := self.advance():
            snapshots.append(snapshot)
        return snapshots

    def advance(self) -> Snapshot | None:
        """Let waiting sessions enter up to the next prune step, and return its snapshot if they reach it."""
        window, step = self.window, self.settings.step
        next_step = (window.total // step + 1) * step
        self.skip_to(min(window.end, next_step))
        return self.snapshot("step") if window.total == next_step else None

    def skip_to(self, total: int) -> None:
        """Let waiting sessions enter without a snapshot."""
        window = self.window
        window.total = total
        if self._search and window.first - self._search.first > 2 * window.size:
            self._search = None
        window.forget_before(self._search.first if self._search else window.first)

    def snapshot(self, trigger: Trigger = "request") -> Snapshot:
        """The patterns of the window as it is now."""
        window = self.window
        # An interrupted search is never used again.
        search, self._search = self._search or Search(self.settings, window, self.watch), None
        patterns = search.patterns()
        self._search = search
        window.forget_before(search.first)
        span = (window.time_of(window.first), window.time_of(window.total - 1)) if patterns.sessions else None
        timed = span is not None and NO_TIME not in span
        return Snapshot(self.key, trigger, window.total, span if timed else None, self.settings, patterns)

    @property
    def search_bytes(self) -> int:
        return self._search.nbytes if self._search else 0

    def drop_search(self) -> None:
        """Free the search state. The next snapshot is the same, but takes longer."""
        self._search = None
