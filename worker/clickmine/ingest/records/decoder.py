"""Record values to clicks and sessions."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
import numpy as np

from clickmine.ingest.choosing import envelope_of, sample_of
from clickmine.ingest.faults import BAD_VALUE, MISSING_FIELD, TOMBSTONE, TOO_LARGE, UNDECODABLE, Fault
from clickmine.ingest.fields import PARTITION, RECORD_KEY, Path, is_field
from clickmine.ingest.mapper import Mapped, Mapper
from clickmine.ingest.records import snowplow
from clickmine.ingest.records.framing import Unframe, is_framed
from clickmine.ingest.records.scanned import ScannedRows
from clickmine.ingest.records.shape import Shape, ShapedRows
from clickmine.ingest.rows import AsText, Named, Rows
from clickmine.ingest.settings import InputSettings
from clickmine.model.columns import Ids, numbered

MAX_RECORD_BYTES = 16 << 20
_MOST_NAMES = 12

Partitions = Callable[[], list[int]]


class Decoder:
    """Reads batches of JSON texts, Snowplow's enriched events, framed values or plain objects."""

    def __init__(self, settings: InputSettings, unframe: Unframe | None = None, with_ids: bool = False) -> None:
        self._mapper, self._unframe, self._enveloped = Mapper(settings, with_ids), unframe, bool(settings.envelope)
        self._shape = Shape(self._mapper.paths())

    @property
    def has_registry(self) -> bool:
        return self._unframe is not None

    def decode(self, values: list[Any], keys: list[Any], partitions: Partitions | None = None) -> Mapped:
        """No value makes this raise, but an outage of the schema registry does."""
        faults: dict[int, Fault] = {}
        rows = _Records(self._fields(values, faults), partial(self._plain_keys, keys, faults), partitions)
        rows.faults = faults
        mapped = self._mapper.map(rows)
        for row, fault in mapped.faults.items():
            if fault.cause == MISSING_FIELD:
                mapped.faults[row] = self._missing_field(fault, values[row])
        return mapped

    def _fields(self, values: list[Any], faults: dict[int, Fault]) -> Rows:
        """By the quickest way that can read them."""
        with suppress(ValueError, TypeError):
            return ScannedRows(self._shape, values, MAX_RECORD_BYTES)
        small = values
        if sum(map(len, values)) > MAX_RECORD_BYTES:  # a sum is quicker than a maximum
            small = [value if len(value) <= MAX_RECORD_BYTES else b"" for value in values]
        records = self._unframe.records(small, self._shape) if self._unframe else self._shape.records(small)
        if not all(records):
            records = [record or self._decode_one(faults, row, values[row]) for row, record in enumerate(records)]
        return ShapedRows(self._shape, records)

    def plain(self, value: Any) -> Any:
        """A value as plain objects, whole. Raises ValueError or RecursionError."""
        value = self._json_or_plain(value)
        return msgspec.json.decode(value) if isinstance(value, bytes | str) else value

    def _json_or_plain(self, value: Any) -> Any:
        if is_framed(value):
            return self._unframed(value, "value")
        if isinstance(value, bytes | str) and value[:1] not in ("{", b"{"):
            text = value.decode() if isinstance(value, bytes) else value
            return snowplow.event_of(text) if snowplow.is_enriched(text) else value
        return value

    def _unframed(self, framed: bytes, what: str) -> Any:
        if not self._unframe:
            raise ValueError(f"the {what} has Schema Registry's framing; set --schema-registry to its URL")
        return self._unframe(framed)

    def _decode_one(self, faults: dict[int, Fault], row: int, value: Any) -> Any:
        try:
            if len(value) > MAX_RECORD_BYTES:
                faults[row] = Fault(TOO_LARGE, f"the value is larger than {MAX_RECORD_BYTES >> 20} MiB")
                return self._shape.empty
            if value in ("null", b"null"):  # as a tombstone is written to a file
                faults[row] = Fault(TOMBSTONE)
                return self._shape.empty
            value = self._json_or_plain(value)
            if isinstance(value, bytes | str):
                return self._shape.decode(value)
            return msgspec.convert(value, self._shape.type)
        except RecursionError:
            faults[row] = Fault(TOO_LARGE, "the value is nested too deeply")
        except UnicodeError:
            faults[row] = Fault(UNDECODABLE, "the value is not UTF-8 text")
        except ValueError as error:
            faults[row] = Fault(UNDECODABLE, str(error)[:300])
        return self._shape.empty

    def _plain_keys(self, keys: list[Any], faults: dict[int, Fault]) -> list[Any]:
        """A framed key is its value; or, if that has fields, their values joined."""
        different, codes = numbered(keys)
        if not any(map(is_framed, different)):
            return keys
        for code, key in enumerate(different):
            try:
                key = self._unframed(key, "key") if is_framed(key) else key
                key = msgspec.json.decode(key) if isinstance(key, bytes) and is_framed(different[code]) else key
            except (ValueError, RecursionError) as error:
                fault, key = Fault(BAD_VALUE, f"the record's key can't be read: {str(error)[:200]}"), None
                faults |= {row: faults.get(row, fault) for row in np.flatnonzero(codes == code).tolist()}
            different[code] = (
                ":".join(str(one) for one in key.values() if one is not None) if type(key) is dict else key
            )
        return list(map(different.__getitem__, codes.tolist()))

    def _missing_field(self, fault: Fault, value: Any) -> Fault:
        """Told more exactly, from the whole record."""
        try:
            record = self.plain(value)
            names = [name[:40] for name, field in record.items() if field not in (None, "")]
        except ValueError, RecursionError:
            return fault
        for setting in [fault.setting, *["items"] * (fault.setting == "item" and "items" in self._mapper.fields)]:
            if any(_has(record, path) for path in self._mapper.paths([setting])):
                return self._mapper.fields[setting].empty
        envelope = None if self._enveloped else envelope_of(sample_of([record]))
        found = f" (found: {', '.join(names[:_MOST_NAMES]) or 'none'}{', …' * (len(names) > _MOST_NAMES)})"
        return Fault(MISSING_FIELD, fault.detail + found, f"envelope {envelope}" if envelope else fault.setting)


def _has(value: Any, path: Path) -> bool:
    return not path or (isinstance(value, dict) and path[0].name in value and _has(value[path[0].name], path[1:]))


class _Records(Rows):
    """Values' fields, with what Kafka adds to them."""

    def __init__(self, fields: Rows, keys: Callable[[], list[Any]], partitions: Partitions | None) -> None:
        super().__init__(fields.count)
        self._fields, self._beside = fields, {RECORD_KEY: keys, PARTITION: partitions or (lambda: [0] * fields.count)}

    def _values(self, path: Path) -> list[Any]:
        return self._fields.values(path) if is_field(path) else self._beside[path[0].name]()

    def _named(self, path: Path) -> AsText[Named]:
        return self._fields.named(path) if is_field(path) else super()._named(path)

    def ids(self, path: Path) -> AsText[Ids]:
        return self._fields.ids(path) if is_field(path) else super().ids(path)
