"""A stand-in for Schema Registry's REST API, and a click in each of its encodings."""

import base64
import io
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fastavro
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_FIELDS = {"session": "string", "item": "string", "ts": "long"}
_AVRO = {"type": "record", "name": "Click", "fields": [{"name": name, "type": kind} for name, kind in _FIELDS.items()]}
_AVRO["fields"].append({"name": "agent", "type": ["null", "string"]})
_PARSED = fastavro.parse_schema(_AVRO)
_PROTO = descriptor_pb2.FileDescriptorProto(name="click.proto", syntax="proto3")
_PROTO.message_type.add(name="Other")
_message = _PROTO.message_type.add(name="Click")
for _number, (_name, _kind) in enumerate((_FIELDS | {"agent": "string"}).items(), 1):
    _message.field.add(name=_name, number=_number, type="TYPE_STRING" if _kind == "string" else "TYPE_INT64")
_kind = _PROTO.enum_type.add(name="Kind")
_kind.value.add(name="VIEW", number=0), _kind.value.add(name="BUY", number=1)
_event = _PROTO.message_type.add(name="Event")
_event.field.extend(_message.field)
_event.field.add(name="kind", number=5, type="TYPE_ENUM", type_name=".Kind")
_event.field.add(name="inner", number=6, type="TYPE_MESSAGE", type_name=".Event")
_TYPES = descriptor_pool.DescriptorPool().AddSerializedFile(_PROTO.SerializeToString()).message_types_by_name
_Click, _Event = (message_factory.GetMessageClass(_TYPES[name]) for name in ("Click", "Event"))
_WRAPPER = json.dumps({"type": "record", "name": "Wrapper", "fields": [{"name": "click", "type": "Click"}]})
_SCHEMAS = {
    "1": {"schema": json.dumps(_AVRO)},
    "2": {"schemaType": "PROTOBUF", "schema": base64.b64encode(_PROTO.SerializeToString()).decode()},
    "3": {"schemaType": "JSON", "schema": '{"type": "object"}'},
    "4": {"schema": '{"type": "recrod"'},
    "5": {"schemaType": "PROTOBUF", "schema": "message {"},
    "6": {"schema": _WRAPPER, "references": [{"name": "Click", "subject": "lost", "version": 1}]},
    "8": {"schema": '"string"'},
    "9": {"schema": _WRAPPER, "references": [{"name": "Click", "subject": "click", "version": 1}]},
    "/subjects/click/versions/1": {"schema": json.dumps(_AVRO), "id": 1, "subject": "click", "version": 1},
}
_SCHEMAS |= {f"/schemas/guids/{uuid.UUID(int=number)}": _SCHEMAS[str(number)] for number in (1, 2, 3)}


def avro(click):
    fastavro.schemaless_writer(out := io.BytesIO(), _PARSED, {"agent": None} | click)
    return b"\0\0\0\0\1" + out.getvalue()


def protobuf(click):
    return b"\0\0\0\0\2" + b"\2\2" + _Click(**click).SerializeToString()  # the second message of its file


def json_schema(click):
    return b"\0\0\0\0\3" + json.dumps(click).encode()


def protobuf_event(kind):
    return b"\0\0\0\0\2" + b"\2\4" + _Event(session="s", kind=kind, inner={"kind": kind}).SerializeToString()


def avro_key(text):
    return b"\0\0\0\0\x08" + bytes([2 * len(text)]) + text.encode()


def by_guid(framed):
    """A framed value as a bare one, and the headers that name its schema."""
    indexes = 2 * (framed[4] == 2)
    return framed[5 + indexes :], [("__value_schema_id", b"\1" + bytes(12) + framed[1 : 5 + indexes])]


ENCODINGS = {"Avro": avro, "Protobuf": protobuf, "JSON Schema": json_schema}


class Registry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.down = f"http://127.0.0.1:{self.server_port}", False
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        schema = _SCHEMAS.get(self.path.partition("?")[0].removeprefix("/schemas/ids/"))
        status, code = (503, 50301) if self.server.down else (200, 0) if schema else (404, 40403)
        code = 40401 if code == 40403 and self.path.startswith("/subjects") else code
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps({"error_code": code, "message": "no"} if code else schema).encode())

    def log_message(self, *_):
        pass
