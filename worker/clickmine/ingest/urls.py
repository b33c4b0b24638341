"""A URL as the page that it names, so that one page is one item and no token gets into a snapshot."""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from urllib.parse import unquote

_ORIGIN = re.compile(r"(?:[A-Za-z][A-Za-z0-9+.-]{0,30}:)?//[^/?#]*")
_AFTER_PATH = re.compile(r"[?#;]")
_ROUTE = re.compile(r"[^#]*#!?(/[^?#;&]*)")
_PARAMETER = re.compile(r"/[^/]*=.*", re.DOTALL)  # as in #/access_token=…
_REQUEST = re.compile(r"(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) +(\S+)(?: +HTTP/[\d.]+)?")
# Decoded, these would change where a path is cut.
_KEPT_ENCODED = re.compile(r"%(?=2F|3F|23|3B)..", re.IGNORECASE)
_CACHED = 1 << 16


def has_route(url: str | None) -> bool:
    return bool(url and "#" in url and _ROUTE.match(url))


def _decoded(path: str) -> str:
    if "%" in path:
        with suppress(UnicodeDecodeError):
            path = unquote(_KEPT_ENCODED.sub(lambda code: "%25" + code[0][1:].upper(), path), errors="strict")
    return unicodedata.normalize("NFC", path)


@lru_cache(_CACHED)
def path_of(url: str) -> str:
    """Its path and any hash route, without scheme, credentials, host, parameters, query and other fragments."""
    origin = _ORIGIN.match(url)
    path = _AFTER_PATH.split(url[origin.end() :] if origin else url, maxsplit=1)[0].rstrip("/")
    if route := _ROUTE.match(url):
        path += _PARAMETER.sub("", route[1]).rstrip("/")
    return _decoded(path) or "/"


@lru_cache(_CACHED)
def without_url_details(text: str) -> str:
    """A URL's path, or a request line's. Other text stays, up to the end of the path of any URL in it."""
    if text.startswith(("/", "#/", "#!/")) or _ORIGIN.match(text):
        return path_of(text)
    if (request := _REQUEST.fullmatch(text)) and "/" in request[2]:
        return f"{request[1]} ".removeprefix("GET ") + path_of(request[2])
    inner = _ORIGIN.search(text)
    if inner and "://" in inner[0]:
        return text[: inner.start()] + path_of(text[inner.start() :])
    return re.sub(r"[?#][^\s=]*=.*", "", text, flags=re.DOTALL) if "=" in text else text
