"""Reading framed values, with the schemas of a Schema Registry."""

import time
import uuid
from collections.abc import Callable
from operator import itemgetter
from typing import Any

from pydantic import Field, SecretStr

from clickmine.ingest.records.framing import ID_FRAME, SchemaReader, Unframe, by_head, frame_of, is_framed
from clickmine.ingest.records.shape import Shape
from clickmine.model.errors import ClickmineError
from clickmine.model.settings import Settings

# The registry's answers that are about the schema, and not about itself: no such subject, version or schema; invalid.
_NO_SUCH_SCHEMA, _BAD_SCHEMA = 40403, (40401, 40402, 42201)
_FORGET_UNUSABLE_SECONDS = 30
_BARE = b"{"  # stands for the frame of a value that has none


class RegistryDown(Exception):
    """The record may be fine. Read it again later."""


class _Unknown(Exception):
    pass


class RegistrySettings(Settings):
    schema_registry: SecretStr | None = Field(None, description="URL of a Schema Registry, for framed values.")
    registry: dict[str, SecretStr] = Field({}, description="A setting of the registry's client, as NAME=VALUE.")

    def unframe(self) -> Unframe | None:
        return Registry(self) if self.schema_registry else None


def _schema_name(frame: bytes) -> str:
    return str(int.from_bytes(frame[1:]) if len(frame) == ID_FRAME else uuid.UUID(bytes=frame[1:]))


def _asked(question: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Only a failure to ask raises RegistryDown."""
    from confluent_kafka.schema_registry import SchemaRegistryError

    try:
        return question(*arguments, **options)
    except SchemaRegistryError as error:
        if error.error_code == _NO_SUCH_SCHEMA:
            raise _Unknown from None
        if error.error_code in _BAD_SCHEMA:
            raise
        raise RegistryDown(f"it answered {error.http_status_code}; check its URL and credentials") from None
    except Exception as error:  # the HTTP client's errors have no stable base class
        raise RegistryDown(type(error).__name__) from None


class Registry:
    def __init__(self, settings: RegistrySettings) -> None:
        assert settings.schema_registry
        try:
            from confluent_kafka.schema_registry import SchemaRegistryClient, avro, protobuf  # noqa: F401
        except ImportError:
            raise ClickmineError('a schema registry needs an extra: pip install ".[registry]"') from None
        given = {name: value.get_secret_value() for name, value in settings.registry.items()}
        config = {"url": settings.schema_registry.get_secret_value(), "timeout": 5, "max.retries": 0}
        config |= {name: int(value) if value.isdigit() else value for name, value in given.items()}
        try:
            # Two, since a client caches a schema by its id alone, whatever form was asked for.
            self._client, self._serialized_client = SchemaRegistryClient(config), SchemaRegistryClient(config)
        except (ValueError, TypeError, OSError) as error:
            raise ClickmineError(f"registry: {str(error).partition('url')[0] or 'the URL is not valid'}") from None
        self._readers: dict[bytes, SchemaReader] = {}
        self._unusable: dict[bytes, tuple[float, str]] = {}  # until when, and why

    def __call__(self, value: bytes) -> Any:
        """Raises ValueError for a bad value or schema, and RegistryDown when that can't be told."""
        frame = frame_of(value)
        reader = self._reader(frame)
        try:
            return reader.whole(value)
        except Exception as error:  # the parsers raise whatever they ran into
            raise ValueError(f"the value does not fit schema {_schema_name(frame)} ({type(error).__name__})") from None

    def records(self, values: list[bytes], shape: Shape) -> list[Any]:
        """Raises RegistryDown."""

        def read(frame: bytes, values: list[bytes]) -> list[Any]:
            try:
                return shape.records(values) if frame == _BARE else readable(self._reader(frame), values, shape)
            except ValueError:
                return [None] * len(values)

        return by_head(values, lambda value: frame_of(value) if is_framed(value) else _BARE, read)

    def _reader(self, frame: bytes) -> SchemaReader:
        if frame in self._readers:
            return self._readers[frame]
        now, (until, why) = time.monotonic(), self._unusable.get(frame, (0, ""))
        if now >= until:
            try:
                self._readers[frame] = self._reader_of(frame)
                return self._readers[frame]
            except RegistryDown:
                raise
            except _Unknown:
                why = f"the registry has no schema {_schema_name(frame)}"
            except Exception as error:
                why = f"schema {_schema_name(frame)} can't be parsed ({type(error).__name__})"
            self._unusable = {other: (end, cause) for other, (end, cause) in self._unusable.items() if end > now}
            self._unusable[frame] = now + _FORGET_UNUSABLE_SECONDS, why
        raise ValueError(why)

    def _reader_of(self, frame: bytes) -> SchemaReader:
        """Asks the registry for all that it needs, so that reading a value never does."""
        schema = _schema(self._client, frame)
        if schema.schema_type == "JSON":
            body = itemgetter(slice(len(frame), None))
            return SchemaReader(body, lambda values, shape: shape.records(list(map(body, values))))
        if schema.schema_type == "PROTOBUF":
            from clickmine.ingest.records.protobuf import protobuf_reader

            client = self._serialized_client
            return protobuf_reader(
                _schema(client, frame, "serialized"), lambda one: _referenced(client, one, "serialized")
            )
        from clickmine.ingest.records.avro import avro_reader

        return avro_reader(schema, lambda one: _referenced(self._client, one), len(frame))


def readable(reader: SchemaReader, values: list[bytes], shape: Shape) -> list[Any]:
    """With None for each value that makes the reader fail, as found by halving."""
    try:
        return reader.records(values, shape)
    except Exception:
        half = len(values) // 2
    return readable(reader, values[:half], shape) + readable(reader, values[half:], shape) if half else [None]


def _schema(client: Any, frame: bytes, form: str | None = None) -> Any:
    if len(frame) != ID_FRAME:
        return _asked(client.get_schema_by_guid, _schema_name(frame), fmt=form)
    if (number := int.from_bytes(frame)) >= 1 << 31:
        raise _Unknown
    return _asked(client.get_schema, number, fmt=form)


def _referenced(client: Any, reference: Any, form: str | None = None) -> Any:
    return _asked(client.get_version, reference.subject, reference.version, True, form).schema
