"""The questions that `mine` and `query` answer in place of a snapshot. Their code is imported when one is asked."""

import io
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from clickmine.cli.present import print_csv
from clickmine.cli.terminal import drawn, out, print_json, tell
from clickmine.explore.answer import Answer
from clickmine.explore.asking import steps_of
from clickmine.explore.listing import listing
from clickmine.ingest.settings import InputSettings
from clickmine.miner import Miner
from clickmine.model.errors import NoSessions, SettingsError
from clickmine.pipeline.where import Where
from clickmine.report.spreadsheet import write_records

if TYPE_CHECKING:
    from clickmine.explore.roster import Roster

Groups = Annotated[
    list[str] | None,
    typer.Option(
        "--compare",
        metavar="GROUP",
        help="Give it twice for the findings between two groups, or once to set one against the rest. A group is a "
        "segment, as device=mobile, a period, as 2024-05-01..2024-05-08, or a pattern.",
    ),
]
Item = Annotated[str | None, typer.Option(metavar="ITEM", help="Show what comes just before and just after this item.")]
Pattern = Annotated[str | None, typer.Option(metavar="PATTERN", help="List the sessions that contain this pattern.")]

_MOST_NOTES = 5


class Question:
    """False if none was asked."""

    def __init__(self, groups: list[str] | None, item: str | None, pattern: str | None, counted: str | None) -> None:
        self._groups, self._item, self._pattern = groups or [], item, pattern
        flags = {"--compare": groups or None, "--around": item, "--sessions": pattern, "--pattern": counted}
        if len(asked := [flag for flag, value in flags.items() if value is not None]) > 1:
            raise SettingsError(f"{asked[0]} does not go with {asked[1]}; ask one at a time")
        if len(self._groups) > 2:
            raise SettingsError(f"--compare takes one group or two, and {len(self._groups)} are given")
        if pattern is not None:
            steps_of(pattern)

    def __bool__(self) -> bool:
        return bool(self._groups) or self._item is not None or self._pattern is not None

    def reading(self, settings: InputSettings) -> InputSettings:
        """With the segments that are compared."""
        if not self._groups:
            return settings
        from clickmine.explore.cohorts import conditions_among

        return Where(conditions_among(self._groups), "--compare").reading(settings)

    def roster(self) -> Roster | None:
        if self._pattern is None:
            return None
        from clickmine.explore.roster import Roster

        return Roster(tell)

    def _answer(self, miner: Miner, roster: Roster | None, notes: list[str]) -> Answer:
        from clickmine.explore.around import around
        from clickmine.explore.comparison import compare

        if self._pattern is not None:
            return listing(miner, self._pattern, notes.append, roster)
        if self._item is not None:
            return around(miner, self._item)
        first, second, *_ = *self._groups, None
        return compare(miner, str(first), second, notes.append)

    def answers(self, miners: list[Miner], roster: Roster | None) -> list[Answer]:
        """One for each key that has the sessions that it takes. Raises NoSessions if none has."""
        if self._pattern is not None and not roster:
            tell("A worker stores sessions without their ids, so these go by their numbers. `mine` gives a file's ids.")
        answers, notes, lacking = [], list[str](), dict[str, NoSessions]()
        for miner in miners:
            try:
                answers.append(self._answer(miner, roster, notes))
            except NoSessions as error:
                lacking[miner.key] = error
        for key, cause in list(lacking.items())[:1]:
            if not answers:
                raise cause
            tell(f"warning: no answer for {len(lacking):,} of the {len(miners):,} keys; for {key!r}, {cause}")
        for note in list(dict.fromkeys(notes))[:_MOST_NOTES]:
            tell(note)
        return answers


def present(answers: list[Answer], as_json: bool, as_csv: bool, top: int) -> None:
    if as_csv:
        columns = list(dict.fromkeys(name for answer in answers for name in answer.columns()))
        write_records(columns, (record for answer in answers for record in answer.records()), text := io.StringIO())
        return print_csv(text)
    for answer in answers:
        if as_json:
            for document in answer.documents():
                print_json(msgspec.json.encode(document))
        else:
            out.print(answer.caption(), style="bold")
            out.print(*map(drawn, answer.tables(top)), "")
