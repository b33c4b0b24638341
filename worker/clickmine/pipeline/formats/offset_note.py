"""What the stages keep in the metadata of their committed offsets."""

from typing import Self

import msgspec

from clickmine.pipeline.formats.codec import NewerFormat, refusal

_VERSION = 1


class _Versioned(msgspec.Struct):
    version: int


class _Note(msgspec.Struct, forbid_unknown_fields=True):
    version: int = _VERSION

    def to_metadata(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def from_metadata(cls, metadata: str | None) -> Self:
        """Raises FormatError."""
        try:
            version = msgspec.json.decode(metadata or "", type=_Versioned).version
        except msgspec.DecodeError:
            return cls()  # an operator moved the offset
        if version != _VERSION:
            raise NewerFormat(f"has format version {version}, and this release reads {_VERSION}")
        try:
            return msgspec.json.decode(metadata or "", type=cls)
        except msgspec.DecodeError as error:
            raise refusal(error) from None


class OffsetNote(_Note):
    """On an input partition."""

    clock: int = 0
    partitions: int = 0
    readable: bool = False  # whether the app has ever read a record
    suspect_keys: int | msgspec.UnsetType = msgspec.UNSET  # written only while a new app's keys are on trial


class HeadNote(_Note):
    """On a shuffle partition. A timer changes the state and leaves the offset, which alone can't tell stale state."""

    head: int | None = None  # CRC-32 of the head record that was committed with it
