"""A new app's first records, which show whether its settings fit its input."""

from msgspec import UNSET, UnsetType

from clickmine.model.errors import ClickmineError
from clickmine.pipeline.formats.offset_note import OffsetNote
from clickmine.pipeline.route import Router
from clickmine.pipeline.routing.key_trial import KeyTrial

DOUBT_SECONDS = 5


class Probation:
    def __init__(self, router: Router, most_unreadable: int, keys_were_chosen: bool, max_keys: int) -> None:
        self.readable = not most_unreadable
        self._router, self._most_unreadable, self._unreadable = router, most_unreadable, 0
        self._unreadable_before = 0  # this commit
        self._keys_trusted, self._stored, self._max_keys = keys_were_chosen, False, max_keys

    @property
    def suspect_keys(self) -> int | UnsetType:
        return self._router.trial.suspect_keys if self._router.trial else UNSET

    @property
    def over(self) -> bool:
        return self.readable and self._keys_trusted

    def resume(self, notes: list[OffsetNote], is_new: bool) -> None:
        """From the notes of all the app's input partitions."""
        self.readable |= any(note.readable for note in notes)
        earlier = [note.suspect_keys for note in notes if note.suspect_keys is not UNSET]
        self._keys_trusted |= not (is_new or earlier or self._router.trial)
        if not self._keys_trusted:
            self._router.trial = self._router.trial or KeyTrial(self._max_keys, max(earlier, default=0))

    def in_doubt(self, more_to_read: bool) -> bool:
        """Whether to hold the commit, since more of the same would mean that a setting is wrong."""
        trial = self._router.trial
        if trial and more_to_read and (trial.grave or not self._stored) and not trial.full and trial.suspect:
            return True
        return self._unreadable > self._unreadable_before and not self.readable

    def note_unreadable(self, report: str) -> None:
        self._unreadable += 1
        if self._unreadable >= self._most_unreadable:
            raise ClickmineError(f"none of the first {self._unreadable} records can be read: {report}")

    def before_commit(self, has_clicks: bool) -> None:
        """Raises ClickmineError."""
        self._unreadable_before = self._unreadable
        if has_clicks and (trial := self._router.trial):
            self._stored = True
            if trial.passed():
                self._router.trial, self._keys_trusted = None, True
