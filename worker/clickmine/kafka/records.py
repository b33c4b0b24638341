"""What the stages and commands take from a consumed record."""

from typing import Any

from confluent_kafka import Message

from clickmine.ingest.records.framing import with_header_frame


def headers_of(message: Any) -> list[tuple[str, Any]] | None:
    try:
        return message.headers()
    except (SystemError, UnicodeDecodeError):  # the client can't return a name that isn't UTF-8
        return None


def values_and_keys(messages: list[Any], with_registry: bool) -> tuple[list[Any], list[Any]]:
    """With a registry, a schema's id that a header holds is put before the value or the key."""
    values, keys = list(map(Message.value, messages)), list(map(Message.key, messages))
    for row, headers in enumerate(map(headers_of, messages) if with_registry else ()):
        if headers:
            values[row] = with_header_frame("value", values[row], headers)
            keys[row] = with_header_frame("key", keys[row], headers)
    return values, keys
