"""Record values to rows."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import msgspec

from clickmine.ingest.fields import PARTITION, RECORD_KEY, Path, Shape, is_field
from clickmine.ingest.mapper import Mapped, Mapper
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.values import MISSING_FIELD, TOO_LARGE, UNDECODABLE, Fault, Rows

MAX_RECORD_BYTES = 16 << 20
_MOST_NAMES = 12

# Turns a value in Schema Registry's framing into JSON bytes or plain objects. Raises ValueError if it can't.
Unframe = Callable[[bytes], Any]


class Decoder:
    """Reads batches of JSON texts or plain objects."""

    def __init__(self, settings: InputSettings, unframe: Unframe | None = None) -> None:
        self._mapper, self._unframe = Mapper(settings), unframe
        self._shape = Shape(self._mapper.fields())
        self._decode = msgspec.json.Decoder(self._shape.type).decode

    def decode(
        self, values: Sequence[Any], keys: list[Any], partitions: Callable[[], list[int]] | None = None
    ) -> Mapped:
        """No value makes this raise, but an outage of the schema registry does."""
        faults: dict[int, Fault] = {}
        try:
            # A sum is quicker than a maximum.
            if sum(map(len, values)) > MAX_RECORD_BYTES and max(map(len, values)) > MAX_RECORD_BYTES:
                raise ValueError
            records = list(map(self._decode, values))
        except (ValueError, TypeError, RecursionError):
            records = list(map(partial(self._decode_one, faults), range(len(values)), values))

        def column(path: Path) -> list[Any]:
            if is_field(path):
                return self._shape.column(records, path)
            name = path[0].name
            if name == PARTITION:
                return partitions() if partitions else [0] * len(keys)
            return keys if name == RECORD_KEY else [name[1:]] * len(keys)

        mapped = self._mapper.map(Rows(len(records), column, faults))
        for row, fault in faults.items():
            found = self._field_names(values[row]) if fault.cause == MISSING_FIELD else ""
            faults[row] = fault._replace(detail=fault.detail + found)
        return mapped

    def plain(self, value: Any) -> Any:
        """A value as plain objects, whole. Raises ValueError or RecursionError."""
        value = self._unframed(value)
        return msgspec.json.decode(value) if isinstance(value, bytes | str) else value

    def _unframed(self, value: Any) -> Any:
        if not isinstance(value, bytes) or value[:1] != b"\0" or len(value) < 5:
            return value
        if not self._unframe:
            raise ValueError("the value has Schema Registry's framing; set --schema-registry to its URL")
        return self._unframe(value)

    def _decode_one(self, faults: dict[int, Fault], row: int, value: Any) -> Any:
        try:
            if len(value) > MAX_RECORD_BYTES:
                faults[row] = Fault(TOO_LARGE, f"the value is larger than {MAX_RECORD_BYTES >> 20} MiB")
                return self._shape.empty
            value = self._unframed(value)
            if isinstance(value, bytes | str):
                return self._decode(value)
            return msgspec.convert(value, self._shape.type)
        except RecursionError:
            faults[row] = Fault(TOO_LARGE, "the value is nested too deeply")
        except UnicodeError:
            faults[row] = Fault(UNDECODABLE, "the value is not UTF-8 text")
        except ValueError as error:
            faults[row] = Fault(UNDECODABLE, str(error)[:300])
        return self._shape.empty

    def _field_names(self, value: Any) -> str:
        try:
            names = [name[:40] for name, field in self.plain(value).items() if field not in (None, "")]
        except (ValueError, RecursionError):
            return ""
        return f" (found: {', '.join(names[:_MOST_NAMES]) or 'none'}{', …' * (len(names) > _MOST_NAMES)})"


def explain(fault: Fault) -> str:
    return fault.detail + (f"; set --{fault.setting}" if fault.setting else "")
