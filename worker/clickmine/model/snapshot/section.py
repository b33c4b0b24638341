"""What a section of a snapshot is. analysis/sections.py lists the kinds, and says how to add one."""

from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Literal,
    NamedTuple,
    Protocol,
    Self,
    get_args,
)

import msgspec
from msgspec import UNSET, Meta, UnsetType

from clickmine.model.mining_settings import MiningSettings
from clickmine.model.snapshot.rows import Row
from clickmine.model.snapshot.sentences import sentence
from clickmine.model.snapshot.tables import Table
from clickmine.model.text import printable
from clickmine.native.jit import Array

if TYPE_CHECKING:
    from clickmine.model.snapshot.snapshot import Snapshot

SearchLimited = Annotated[
    Literal[True], Meta(description="The search stopped at its limit of effort; those listed are still the best.")
]


class _Flagged(msgspec.Struct, frozen=True):
    """Apart, since msgspec writes keyword-only fields last: a section's own then stand between this and the rest."""

    truncated: Annotated[bool, Meta(description="More patterns qualify than are listed.")]


class Section[R: Row](_Flagged, frozen=True, kw_only=True):
    """A kind of section is a subclass, whose docstring describes it in the schema and on the page."""

    name: ClassVar[str]  # in JSON and CSV
    title: ClassVar[str]
    legend: ClassVar[str] = ""  # follows the title of its table
    meaning: ClassVar[str] = ""  # for the page, in place of the docstring
    leads: ClassVar[bool] = False  # whether its table comes before the others
    always_whole: ClassVar[bool] = False  # whether it is spared by --top and by a record's size limit

    search_limited: SearchLimited | UnsetType = UNSET
    patterns: list[R]

    @classmethod
    def row_type(cls) -> type[Row]:
        (patterns,) = (field for field in msgspec.structs.fields(cls) if field.name == "patterns")
        return get_args(patterns.type)[0]

    @classmethod
    def json_type(cls) -> Any:
        return cls

    @classmethod
    def from_json(cls, text: bytes | msgspec.Raw) -> Self:
        return msgspec.json.decode(text, type=cls)

    def to_json(self) -> bytes:
        return msgspec.json.encode(self)

    def tables(self, top: int, snapshot: Snapshot) -> list[Table]:
        shown = self.patterns if self.always_whole else self.patterns[:top]
        lines = [{"pattern": printable(row.label()), "sessions": f"{row.count:,}"} | row.cells() for row in shown]
        cut = ", where the search stopped" if self.search_limited else ", and more were cut" * self.truncated
        extent = f"{len(lines):,} of {len(self.patterns):,}{cut}"
        return (
            [Table(f"{self.title}{self.legend}: {extent}", list(lines[0]), [list(one.values()) for one in lines])]
            if lines
            else []
        )

    def sentence(self, row: R, snapshot: Snapshot) -> str:
        """For the page. This one says that so many sessions contain the row's pattern."""
        return sentence(row, snapshot.window.sessions, snapshot.settings.gaps_need_a_click)

    def why_empty(self, settings: MiningSettings) -> str:
        """For the page: the reason, and the mend."""
        return "None is listed."


class WrittenSection(NamedTuple):
    """A section whose rows went straight from a search's columns to JSON."""

    truncated: bool
    search_limited: bool
    text: Array  # each row, followed by a comma
    sizes: Array
    scores: Array

    def cut_to(self, rows: int) -> WrittenSection:
        if rows == len(self.sizes):
            return self
        sizes = self.sizes[:rows]
        return WrittenSection(True, self.search_limited, self.text[: sizes.sum()], sizes, self.scores[:rows])

    def pieces(self) -> list[bytes | memoryview]:
        """Of its JSON."""
        flags = b"true" + b',"search_limited":true' * self.search_limited if self.truncated else b"false"
        return [b'{"truncated":%b,"patterns":[' % flags, self.text[:-1].data, b"]}"]


class UnwrittenSection(Protocol):
    """A search's rows, which stay in columns until they are wanted."""

    @property
    def truncated(self) -> bool: ...

    def written(self) -> WrittenSection: ...
