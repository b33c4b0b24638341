"""Values in Schema Registry's framing: a zero byte, a schema id, then Avro, Protobuf or JSON."""

import base64
import io
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pydantic import Field, SecretStr

from clickmine.ingest.records.decoder import Unframe
from clickmine.model.errors import ClickmineError
from clickmine.model.settings import Settings

_FRAME = 5
_NO_SUCH_SCHEMA = 40403
_FORGET_UNKNOWN_SECONDS = 30


class RegistryDown(Exception):
    """The record may be fine. Read it again later."""


class RegistrySettings(Settings):
    schema_registry: SecretStr | None = Field(None, description="URL of a Schema Registry, for framed values.")
    registry: dict[str, SecretStr] = Field({}, description="A setting of the registry's client, as NAME=VALUE.")

    def unframe(self) -> Unframe | None:
        return Registry(self).unframe if self.schema_registry else None


class Registry:
    def __init__(self, settings: RegistrySettings) -> None:
        assert settings.schema_registry
        try:
            from confluent_kafka.schema_registry import SchemaRegistryClient, avro, protobuf
        except ImportError:
            raise ClickmineError('a schema registry needs an extra: pip install ".[registry]"') from None
        given = {name: value.get_secret_value() for name, value in settings.registry.items()}
        config = {"url": settings.schema_registry.get_secret_value(), "timeout": 5, "max.retries": 0}
        try:
            self._client = SchemaRegistryClient(config | {n: int(v) if v.isdigit() else v for n, v in given.items()})
        except (ValueError, TypeError, OSError) as error:
            raise ClickmineError(f"registry: {str(error).partition('url')[0] or 'the URL is not valid'}") from None
        self._avro, self._protobuf = avro, protobuf
        self._readers: dict[bytes, Unframe] = {}
        self._unknown: dict[bytes, float] = {}

    def unframe(self, value: bytes) -> Any:
        """Raises ValueError for a bad value, and RegistryDown when that can't be told."""
        frame = value[:_FRAME]
        read = self._readers.get(frame) or self._new_reader(frame)
        try:
            return read(value)
        except Exception as error:  # the deserializers raise whatever their parser ran into
            raise ValueError(
                f"the value does not fit schema {int.from_bytes(frame)} ({type(error).__name__})"
            ) from None

    def _new_reader(self, frame: bytes) -> Unframe:
        from confluent_kafka.schema_registry import SchemaRegistryError

        number, now = int.from_bytes(frame), time.monotonic()
        if now >= self._unknown.get(frame, 0):
            try:
                self._readers[frame] = self._reader_of(number, frame)
                return self._readers[frame]
            except SchemaRegistryError as error:
                if error.error_code != _NO_SUCH_SCHEMA:
                    raise RegistryDown(f"it answered {error.http_status_code}; check its URL and credentials") from None
            except Exception as error:  # the HTTP client's errors have no stable base class
                raise RegistryDown(type(error).__name__) from None
            self._unknown = {other: until for other, until in self._unknown.items() if until > now}
            self._unknown[frame] = now + _FORGET_UNKNOWN_SECONDS
        raise ValueError(f"the registry has no schema {number}")

    def _reader_of(self, number: int, frame: bytes) -> Unframe:
        """Asks the registry for all that it needs, so that reading a value never does."""
        from confluent_kafka.schema_registry import SchemaRegistryError

        if number >= 1 << 31:
            raise SchemaRegistryError(404, _NO_SUCH_SCHEMA, "")
        schema = self._client.get_schema(number)
        if schema.schema_type == "JSON":
            return lambda value: value[_FRAME:]
        if schema.schema_type == "PROTOBUF":
            return self._protobuf_reader(number)
        read = self._avro.AvroDeserializer(self._client, schema)
        with suppress(EOFError, ValueError, IndexError, StopIteration):
            read(frame + b"\0")
        return read

    def _protobuf_reader(self, number: int) -> Unframe:
        from confluent_kafka.schema_registry import SchemaRegistryClient
        from confluent_kafka.schema_registry.common.serde import SchemaId
        from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

        # The client caches a schema by its id alone, whatever form was asked for.
        client, pool = SchemaRegistryClient(self._client.config()), descriptor_pool.DescriptorPool()
        added: set[str] = set()

        def add(name: str, file: Any, references: dict[str, Any]) -> Any:
            file.name = name
            for needed in [needed for needed in file.dependency if needed not in added]:
                added.add(needed)
                if needed in references:
                    reference = references[needed]
                    add_schema(
                        needed, client.get_version(reference.subject, reference.version, True, "serialized").schema
                    )
                else:  # a well-known type, which importing the deserializer has loaded
                    known = descriptor_pool.Default().FindFileByName(needed).serialized_pb
                    add(needed, descriptor_pb2.FileDescriptorProto.FromString(known), {})
            return pool.AddSerializedFile(file.SerializeToString())

        def add_schema(name: str, schema: Any) -> Any:
            file = descriptor_pb2.FileDescriptorProto.FromString(base64.b64decode(schema.schema_str))
            return add(name, file, {reference.name: reference for reference in schema.references or ()})

        file = add_schema("value.proto", client.get_schema(number, fmt="serialized"))

        @lru_cache(maxsize=256)
        def deserializer(*indexes: int) -> Callable[[bytes], Any]:
            message = list(file.message_types_by_name.values())[indexes[0]]
            for index in indexes[1:]:
                message = message.nested_types[index]
            return self._protobuf.ProtobufDeserializer(message_factory.GetMessageClass(message))

        def read(value: bytes) -> Any:
            place = SchemaId("PROTOBUF")
            place.from_bytes(io.BytesIO(value))
            return json_format.MessageToDict(
                deserializer(*place.message_indexes or [0])(value), preserving_proto_field_name=True
            )

        return read
