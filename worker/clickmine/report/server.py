"""The live page's server, on loopback."""

import math
import time
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal, NamedTuple
from urllib.parse import parse_qs, urlsplit

import msgspec

from clickmine.report.gallery import Gallery
from clickmine.report.page import page_html
from clickmine.telemetry.server import listen

DEFAULT_PORT = 8642


class Status(NamedTuple):
    """Whether more snapshots can be expected."""

    state: Literal["live", "unsure", "down", "ended"]
    label: str
    detail: str  # the reason and the mend; when live, why there may be no snapshot yet


class Feed:
    """What the live page shows. One thread writes to it."""

    def __init__(self, source: str, status: Status) -> None:
        self.source, self.status, self.gallery = source, status, Gallery()
        self._generation = time.time_ns()  # so that no version of another process, or from before a reset, recurs
        self._lapse = math.inf, status

    def vouch(self, status: Status, seconds: float, afterwards: Status) -> None:
        """A status that lapses, in case the writer is held up."""
        self.status, self._lapse = status, (time.monotonic() + seconds, afterwards)

    def start_anew(self, gallery: Gallery) -> None:
        self.gallery = gallery
        self._generation += 1

    def state(self, key: str | None) -> dict[str, Any]:
        """Without a key, of the largest."""
        (deadline, afterwards), generation, gallery = self._lapse, self._generation, self.gallery
        key = next(iter(gallery.sizes()), None) if key is None else key
        version = None if key is None else gallery.version(key)
        status = afterwards if self.status.state != "down" and time.monotonic() > deadline else self.status
        about = {"key": key, "version": version and f"{generation} {version}", "key_count": gallery.key_count()}
        return about | {"status": status._asdict()}


def page_server(feed: Feed, port: int | None) -> ThreadingHTTPServer:
    html = page_html(feed.source)

    class Handler(BaseHTTPRequestHandler):
        timeout = 30

        def do_GET(self) -> None:
            address = urlsplit(self.path)
            key = parse_qs(address.query, keep_blank_values=True).get("key", [None])[0]
            # Another name means that some site has pointed its own at this machine.
            if self.headers.get("Host", "").partition(":")[0] not in ("127.0.0.1", "localhost"):
                self.send_error(HTTPStatus.FORBIDDEN)
            elif address.path == "/":
                self._answer(html, "text/html")
            elif address.path == "/state":
                self._answer(msgspec.json.encode(feed.state(key)))
            elif address.path == "/keys":
                self._answer(msgspec.json.encode(list(feed.gallery.sizes().items())))
            elif address.path == "/page":
                self._answer_page(key or "")
            else:
                self.send_error(HTTPStatus.NOT_FOUND)

        def _answer_page(self, key: str) -> None:
            try:
                page = feed.gallery.page(key)
            except KeyError:  # it may have gone since the page asked for the state
                page = None
            except msgspec.DecodeError as error:
                page = {"key": key, "fault": f"Its record is no snapshot that this release can read: {error}."}
            self._answer(msgspec.json.encode(page))

        def _answer(self, body: bytes, kind: str = "application/json") -> None:
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", f"{kind}; charset=utf-8")
            self.send_header("X-Content-Type-Options", "nosniff")
            self.send_header("Cache-Control", "no-store")
            with suppress(ConnectionError):  # the browser moved on
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass

    return listen("127.0.0.1", DEFAULT_PORT if port is None else port, Handler, "--port", or_any=port is None)
