"""The page: live from a server on loopback, or as one file."""

import base64
import hashlib
from collections.abc import Sequence
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from string import Template
from typing import Any
from urllib.parse import parse_qs, urlsplit

import msgspec

from clickmine.report.gallery import Gallery
from clickmine.telemetry.server import listen

DEFAULT_PORT = 8642
MOST_KEYS = 100


def _html(report: dict[str, Any] | None) -> bytes:
    markup, style, script = ((files(__package__) / f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    # With no "<" in it, no item can end the element that holds the data.
    data = msgspec.json.encode(report).decode().replace("<", "\\u003c")
    return Template(markup).substitute(style=style, script=script, digest=digest, data=data).encode()


def standalone(gallery: Gallery, keys: Sequence[str], source: str = "", notes: Sequence[str] = ()) -> bytes:
    """A report in one file, of the first `MOST_KEYS` of all the keys, so give the largest first.

    `source` names what was mined. `notes` are the lines that the terminal got; a warning starts with "warning: ".
    """
    pages = [(key, gallery.page(key)) for key in keys[:MOST_KEYS]]
    return _html({"source": source, "notes": notes, "keys": len(keys), "pages": pages})


def page_server(gallery: Gallery, port: int | None) -> ThreadingHTTPServer:
    html = _html(None)

    class Handler(BaseHTTPRequestHandler):
        timeout = 30

        def do_GET(self) -> None:
            address = urlsplit(self.path)
            key = parse_qs(address.query).get("key", [""])[0]
            # Another name means that some site has pointed its own at this machine.
            if self.headers.get("Host", "").partition(":")[0] not in ("127.0.0.1", "localhost"):
                self.send_error(HTTPStatus.FORBIDDEN)
            elif address.path == "/":
                self._answer(html, "text/html")
            elif address.path == "/keys":
                self._answer(msgspec.json.encode(list(gallery.versions().items())), "application/json")
            elif address.path == "/page" and key in gallery.versions():
                self._answer(msgspec.json.encode(gallery.page(key)), "application/json")
            else:
                self.send_error(HTTPStatus.NOT_FOUND)

        def _answer(self, body: bytes, kind: str) -> None:
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", f"{kind}; charset=utf-8")
            self.send_header("X-Content-Type-Options", "nosniff")
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass

    return listen("127.0.0.1", DEFAULT_PORT if port is None else port, Handler, "--port", or_any=port is None)
