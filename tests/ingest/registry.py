"""A stand-in for Schema Registry's REST API, and a click in each of its encodings."""

import base64
import io
import json
import threading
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
_Click = message_factory.GetMessageClass(
    descriptor_pool.DescriptorPool().AddSerializedFile(_PROTO.SerializeToString()).message_types_by_name["Click"]
)
_SCHEMAS = {
    "1": {"schema": json.dumps(_AVRO)},
    "2": {"schemaType": "PROTOBUF", "schema": base64.b64encode(_PROTO.SerializeToString()).decode()},
    "3": {"schemaType": "JSON", "schema": '{"type": "object"}'},
}


def avro(click):
    fastavro.schemaless_writer(out := io.BytesIO(), _PARSED, {"agent": None} | click)
    return b"\0\0\0\0\1" + out.getvalue()


def protobuf(click):
    return b"\0\0\0\0\2" + b"\2\2" + _Click(**click).SerializeToString()  # the second message of its file


def json_schema(click):
    return b"\0\0\0\0\3" + json.dumps(click).encode()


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
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps({"error_code": code, "message": "no"} if code else schema).encode())

    def log_message(self, *_):
        pass
