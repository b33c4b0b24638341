"""Reading Protobuf values by a schema from the registry."""

import base64
import io
from collections.abc import Callable
from functools import lru_cache
from operator import itemgetter
from typing import Any

from confluent_kafka.schema_registry import protobuf  # noqa: F401 - loads the well-known types
from confluent_kafka.schema_registry.common.serde import SchemaId
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from clickmine.ingest.records.framing import SchemaReader, by_head
from clickmine.ingest.records.message_columns import plain, records_of
from clickmine.ingest.records.shape import Shape


def protobuf_reader(schema: Any, referenced: Callable[[Any], Any]) -> SchemaReader:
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

    def head_of(value: bytes) -> bytes:
        """The frame, and the indexes that say which of the file's messages it is."""
        return value[: SchemaId("PROTOBUF").from_bytes(io.BytesIO(value)).tell()]

    @lru_cache(maxsize=256)
    def message_class(head: bytes) -> Any:
        (place := SchemaId("PROTOBUF")).from_bytes(io.BytesIO(head))
        first, *others = place.message_indexes or [0]
        message = list(file.message_types_by_name.values())[first]
        for index in others:
            message = message.nested_types[index]
        return message_factory.GetMessageClass(message)

    def whole(value: bytes) -> Any:
        return plain(message_class(head := head_of(value)).FromString(value[len(head) :]))

    def records(values: list[bytes], shape: Shape) -> list[Any]:
        def read(head: bytes, values: list[bytes]) -> list[Any]:
            kind, bodies = message_class(head), map(itemgetter(slice(len(head), None)), values)
            return records_of(list(map(kind.FromString, bodies)), kind.DESCRIPTOR, shape)

        return by_head(values, head_of, read)

    return SchemaReader(whole, records)
