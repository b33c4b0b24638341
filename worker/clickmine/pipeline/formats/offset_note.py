"""What the route stage keeps in the metadata of an input partition's committed offset."""

import msgspec

from clickmine.pipeline.formats.codec import NewerFormat, refusal

_VERSION = 1


class _Versioned(msgspec.Struct):
    version: int
    clock: object


class OffsetNote(msgspec.Struct, forbid_unknown_fields=True):
    version: int = _VERSION
    clock: int = 0
    partitions: int = 0
    readable: bool = False  # whether the app has ever read a record

    def to_metadata(self) -> str:
        return msgspec.json.encode(self).decode()

    @staticmethod
    def from_metadata(metadata: str | None) -> "OffsetNote":
        """Raises FormatError."""
        try:
            version = msgspec.json.decode(metadata or "", type=_Versioned).version
        except msgspec.DecodeError:
            return OffsetNote()  # an operator moved the offset
        if version != _VERSION:
            raise NewerFormat(f"has format version {version}, and this release reads {_VERSION}")
        try:
            return msgspec.json.decode(metadata or "", type=OffsetNote)
        except msgspec.DecodeError as error:
            raise refusal(error) from None
