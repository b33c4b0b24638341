"""What the answer to any question can do."""

from abc import ABC, abstractmethod
from typing import Any

from clickmine.model.snapshot.tables import Table, as_html

Record = dict[str, Any]
_SHOWN = 20


class Answer(ABC):
    @abstractmethod
    def caption(self) -> str: ...

    @abstractmethod
    def tables(self, top: int) -> list[Table]: ...

    @abstractmethod
    def documents(self) -> list[Record]:
        """As JSON, a line each."""

    @abstractmethod
    def records(self) -> list[Record]:
        """As the rows of one flat table."""

    @abstractmethod
    def columns(self) -> list[str]:
        """Of that table."""

    def __repr__(self) -> str:
        return "\n\n".join([self.caption(), *(table.as_text() for table in self.tables(_SHOWN))])

    def _repr_html_(self) -> str:
        return as_html(self.caption(), self.tables(_SHOWN))


class Summary(Answer):
    """One that is a single document."""

    @abstractmethod
    def to_dict(self) -> Record: ...

    def documents(self) -> list[Record]:
        return [self.to_dict()]

    def to_pandas(self) -> Any:
        """Needs pandas."""
        import pandas

        return pandas.DataFrame(self.records(), columns=self.columns())
