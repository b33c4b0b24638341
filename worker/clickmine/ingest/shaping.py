"""Turning raw values into items that make useful patterns."""

import re
from functools import lru_cache

from clickmine.ingest.settings import InputSettings

_URL = re.compile(r"(?:[A-Za-z][A-Za-z0-9+.-]{0,30}:)?//[^/?#]*")
_AFTER_PATH = re.compile(r"[?#;]")


def path_of(url: str) -> str:
    """Without scheme, credentials, host, parameters, query and fragment."""
    origin = _URL.match(url)
    return _AFTER_PATH.split(url[origin.end() :] if origin else url, maxsplit=1)[0] or "/"


def without_url_details(text: str) -> str:
    """A URL's path. Other text stays, up to the end of the path of any URL in it."""
    if text.startswith("/") or _URL.match(text):
        return path_of(text)
    inner = _URL.search(text)
    if inner and "://" in inner[0]:
        return text[: inner.start()] + path_of(text[inner.start() :])
    return re.sub(r"[?#][^\s=]*=.*", "", text, flags=re.DOTALL) if "=" in text else text


class Shaper:
    """Keeps, drops and rewrites items, in that order."""

    def __init__(self, settings: InputSettings) -> None:
        self._keep = list(map(re.compile, settings.keep))
        self._drop = list(map(re.compile, settings.drop))
        self._rewrites = [(re.compile(expression), text) for expression, text in settings.rewrites]
        self.active = bool(self._keep or self._drop or self._rewrites)
        self.shape = lru_cache(maxsize=1 << 16)(self._shape)

    def _shape(self, item: str) -> str | None:
        kept = not self._keep or any(expression.search(item) for expression in self._keep)
        if not kept or any(expression.search(item) for expression in self._drop):
            return None
        for expression, replacement in self._rewrites:
            item = expression.sub(replacement, item)
        return item or None
