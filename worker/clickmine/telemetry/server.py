"""/metrics, /healthz and /readyz."""

import errno
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import ThreadingHTTPServer

from prometheus_client import MetricsHandler

from clickmine.model.errors import ClickmineError

Probe = Callable[[], bool]


def listen(host: str, port: int, handler: type, flag: str, *, or_any: bool) -> ThreadingHTTPServer:
    """With `or_any`, a port that is taken gives way to a free one."""

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    try:
        return Server((host, port), handler)
    except OSError as error:
        if or_any and error.errno == errno.EADDRINUSE:
            return Server((host, 0), handler)
        raise ClickmineError(f"can't listen on {host}:{port}: {error.strerror}; set {flag}") from None


@contextmanager
def serving(server: ThreadingHTTPServer) -> Iterator[int]:
    """Serve in the background, and give the port."""
    with server:
        threading.Thread(target=server.serve_forever, args=(0.25,), name="http", daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def metrics_server(host: str, port: int, healthy: Probe, ready: Probe, *, or_any: bool) -> ThreadingHTTPServer:
    probes = {"/healthz": healthy, "/readyz": ready}

    class Handler(MetricsHandler):
        timeout = 30

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path in ("/", "/metrics"):
                super().do_GET()
            elif path not in probes:
                self.send_error(HTTPStatus.NOT_FOUND)
            elif not probes[path]():
                self.send_error(HTTPStatus.SERVICE_UNAVAILABLE)
            else:
                self.send_response(HTTPStatus.OK)
                self.end_headers()
                self.wfile.write(b"ok\n")

    return listen(host, port, Handler, "--metrics-host or --metrics-port", or_any=or_any)
