"""Reading Protobuf values by a schema from the registry."""

import base64
import io
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from confluent_kafka.schema_registry import protobuf  # noqa: F401 - loads the well-known types
from confluent_kafka.schema_registry.common.serde import SchemaId
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

from clickmine.ingest.records.framing import Unframe


def protobuf_reader(schema: Any, referenced: Callable[[Any], Any]) -> Unframe:
    """Of a schema in its serialized form. `referenced` gives the schema that a reference names."""
    pool, added = descriptor_pool.DescriptorPool(), set[str]()

    def add(name: str, file: Any, references: dict[str, Any]) -> Any:
        file.name = name
        for needed in file.dependency:
            if needed in added:
                continue
            added.add(needed)
            if needed in references:
                add_schema(needed, referenced(references[needed]))
            else:
                known = descriptor_pool.Default().FindFileByName(needed).serialized_pb
                add(needed, descriptor_pb2.FileDescriptorProto.FromString(known), {})
        return pool.AddSerializedFile(file.SerializeToString())

    def add_schema(name: str, schema: Any) -> Any:
        file = descriptor_pb2.FileDescriptorProto.FromString(base64.b64decode(schema.schema_str))
        return add(name, file, {reference.name: reference for reference in schema.references or ()})

    file = add_schema("value.proto", schema)

    @lru_cache(maxsize=256)
    def message_class(*indexes: int) -> Any:
        message = list(file.message_types_by_name.values())[indexes[0]]
        for index in indexes[1:]:
            message = message.nested_types[index]
        return message_factory.GetMessageClass(message)

    def read(value: bytes) -> Any:
        place = SchemaId("PROTOBUF")
        body = place.from_bytes(io.BytesIO(value)).read()
        message = message_class(*place.message_indexes or [0]).FromString(body)
        return _with_first_enum_values(
            json_format.MessageToDict(message, preserving_proto_field_name=True), message.DESCRIPTOR
        )

    return read


@lru_cache(maxsize=4096)
def _enums_and_messages(descriptor: Any) -> list[Any]:
    return [field for field in descriptor.fields if field.message_type or (field.enum_type and not field.has_presence)]


def _with_first_enum_values(fields: Any, descriptor: Any) -> Any:
    """An enum at 0 is not written, yet it is a value like the others. Other types' zeros mean that none was set."""
    for field in _enums_and_messages(descriptor) if isinstance(fields, dict) else ():
        if field.enum_type:
            fields.setdefault(field.name, [] if field.is_repeated else field.enum_type.values[0].name)
        elif (
            not field.message_type.full_name.startswith("google.protobuf.")
            and not field.message_type.GetOptions().map_entry
        ):
            inner = fields.get(field.name)
            for one in inner if isinstance(inner, list) else [inner]:
                _with_first_enum_values(one, field.message_type)
    return fields
