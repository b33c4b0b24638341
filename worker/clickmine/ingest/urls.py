"""A URL as the page that it names, so that one page is one item and no token gets into a snapshot."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from urllib.parse import unquote

_HOST = r"(?:[^/?#\s]*@)?(?:(?:[\w-]+\.)+[A-Za-z]{2,24}|localhost|[\d.]{7,15})(?::\d+)?"
# A web address up to its path; or an app's own link up to its host, which names the screen.
_ORIGIN = re.compile(
    rf"https?://[^/?#]*|//{_HOST}(?=[/?#]|$)|{_HOST}(?=/)|[A-Za-z][\w+.-]{{0,30}}:/(?=/)(?:/[^/?#]*@)?", re.I
)
_INNER_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]{0,30}://")
_ENCODED_URL = re.compile(r"https?%3A%2F%2F", re.IGNORECASE)
_FILE = re.compile(r"[\w./-]+\.[A-Za-z]{2,5}(?=[?#])")
_AFTER_PATH = re.compile(r"[?#;]")
_ROUTE = re.compile(r"[^#]*#!?(/[^?#;&]*)")
_PARAMETER = re.compile(r"/[^/]*=.*", re.DOTALL)  # as in #/access_token=…
_REQUEST = re.compile(r"(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) +(\S+)(?: +HTTP/[\d.]+)?")
# Decoded, these would change where a path is cut.
_KEPT_ENCODED = re.compile(r"%(?=2F|3F|23|3B)..", re.IGNORECASE)
_REMEMBERED, _LONGEST_REMEMBERED = 1 << 15, 512


def _remembered(clean: Callable[[str], str]) -> Callable[[str], str]:
    """So that a page is cleaned once, and not once a batch. Long URLs seldom come again."""
    cached = lru_cache(_REMEMBERED)(clean)
    return lambda text: cached(text) if len(text) <= _LONGEST_REMEMBERED else clean(text)


def has_route(url: str | None) -> bool:
    return bool(url and "#" in url and _ROUTE.match(url))


def _decoded(path: str) -> str:
    if "%" in path:
        with suppress(UnicodeDecodeError):
            path = unquote(_KEPT_ENCODED.sub(lambda code: "%25" + code[0][1:].upper(), path), errors="strict")
    return unicodedata.normalize("NFC", path)


@_remembered
def path_of(url: str) -> str:
    """Its path and any hash route, without scheme, credentials, host, parameters, query and other fragments."""
    origin = _ORIGIN.match(url := unquote(url) if _ENCODED_URL.match(url) else url)
    path = _AFTER_PATH.split(url[origin.end() :] if origin else url, maxsplit=1)[0].rstrip("/")
    path = "/" + path.lstrip("/") if path and (origin or path[0] == "/") else path
    if route := _ROUTE.match(url):
        path += _PARAMETER.sub("", route[1]).rstrip("/")
    return _decoded(path) or "/"


@_remembered
def without_url_details(text: str) -> str:
    """A URL's path, or a request line's. Other text stays, up to the end of the path of any URL in it."""
    if text.startswith(("/", "#/", "#!/")) or _ORIGIN.match(text) or _ENCODED_URL.match(text) or _FILE.match(text):
        return path_of(text)
    if (request := _REQUEST.fullmatch(text)) and "/" in request[2]:
        return f"{request[1]} ".removeprefix("GET ") + path_of(request[2])
    if inner := _INNER_URL.search(text):
        return text[: inner.start()] + path_of(text[inner.start() :])
    return re.sub(r"[?#][^\s=]*=.*", "", text, flags=re.DOTALL) if "=" in text else text
