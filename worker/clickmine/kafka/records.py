"""What the stages and commands take from a consumed record or a committed offset."""

from typing import Any

from confluent_kafka import Message, TopicPartition

from clickmine.ingest.records.framing import with_header_frames
from clickmine.model.errors import ClickmineError
from clickmine.pipeline.formats.codec import FormatError
from clickmine.pipeline.formats.offset_note import HeadNote, OffsetNote


def note_of[Note: (OffsetNote, HeadNote)](place: TopicPartition, kind: type[Note]) -> Note:
    try:
        return kind.from_metadata(place.metadata)
    except FormatError as error:
        raise ClickmineError(f"the offset of {place.topic}[{place.partition}] {error}; upgrade clickmine") from None


def headers_of(message: Any) -> list[tuple[str, Any]] | None:
    try:
        return message.headers()
    except SystemError, UnicodeDecodeError:  # the client can't return a name that isn't UTF-8
        return None


def values_and_keys(messages: list[Any], with_registry: bool) -> tuple[list[Any], list[Any]]:
    """With a registry, a schema's id that a header holds is put before the value or the key."""
    values, keys = list(map(Message.value, messages)), list(map(Message.key, messages))
    if with_registry and any(headers := list(map(headers_of, messages))):
        return with_header_frames("value", values, headers), with_header_frames("key", keys, headers)
    return values, keys
