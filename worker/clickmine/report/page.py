"""The page as one file of HTML, put together from web/."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import cache
from graphlib import TopologicalSorter
from importlib.metadata import version
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

import msgspec

from clickmine.miner import Miner
from clickmine.model.sessions import DEFAULT_KEY
from clickmine.model.settings import Settings
from clickmine.report.gallery import Gallery
from clickmine.report.page_data import MOST_ROWS, settings_data
from clickmine.report.trends import MOST_EFFORT, Trends

MOST_KEYS = 1000
# The largest keys get whole lists, and the others share a number of rows for each list.
_WHOLE_KEYS, _SHARED_ROWS = 10, 20_000
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(.*)";\n', re.MULTILINE)


def _texts(folder: str, ending: str) -> dict[str, str]:
    found = (file for file in (files(__package__) / "web" / folder).iterdir() if file.name.endswith(ending))
    return {file.name: file.read_text("utf-8") for file in sorted(found, key=str)}


@cache
def _script() -> str:
    """Preact, then each module after those that it imports. They share one scope, so their names must differ."""
    modules = _texts("scripts", ".js")
    order = TopologicalSorter({name: _IMPORT.findall(text) for name, text in modules.items()}).static_order()
    own = (re.sub(r"(?m)^export ", "", _IMPORT.sub("", modules[name])) for name in order)
    (licence,), (preact,) = _texts("preact", "LICENSE").values(), _texts("preact", ".js").values()
    return "\n".join([f"/* Preact. {licence}*/", preact, *own])


def page_html(source: str, **report: Any) -> bytes:
    """Without a report's pages, it asks the server that it came from."""
    about = {"source": source, "version": version("clickmine"), "default_key": DEFAULT_KEY}
    parts = {
        "style": "\n".join(_texts("styles", ".css").values()),
        "script": _script(),
        "digest": base64.b64encode(hashlib.sha256(_script().encode()).digest()).decode(),
        # With no "<" in it, no item can end the element that holds the data.
        "data": msgspec.json.encode(about | report).decode().replace("<", "\\u003c"),
    }
    return Template((files(__package__) / "web" / "page.html").read_text("utf-8")).substitute(parts).encode()


class Origin(NamedTuple):
    """Where a report's figures came from."""

    source: str = ""
    notes: Sequence[str] = ()  # the lines that the terminal got; a warning starts with "warning: "
    where: str = ""  # the condition that chose its sessions
    reading: Sequence[Settings] = ()  # those that differ from their defaults are listed
    in_python: bool = False  # whether advice names keywords, not flags


def _encodable(text: str) -> str:
    """A path or an argument need not be UTF-8."""
    return text.encode(errors="replace").decode()


def standalone(
    gallery: Gallery, keys: Sequence[str], origin: Origin, miners: Mapping[str, Miner] | None = None
) -> bytes:
    """A report in one file, of the first `MOST_KEYS` of all the keys, so give the largest first.

    `miners` have the windows of the keys' latest snapshots.
    """
    held = keys[:MOST_KEYS]
    fewer_rows = min(MOST_ROWS, _SHARED_ROWS // max(len(held), 1))
    whole = held[:_WHOLE_KEYS]
    pages = [
        gallery.page(key, MOST_ROWS, Trends(miners[key], MOST_EFFORT // len(whole)) if miners else None)
        for key in whole
    ]
    pages += [gallery.page(key, fewer_rows) for key in held[_WHOLE_KEYS:]]
    given = (settings_data(type(one), one.model_dump(exclude_defaults=True)) for one in origin.reading)
    return page_html(
        _encodable(origin.source),
        notes=list(map(_encodable, origin.notes)),
        where=_encodable(origin.where),
        reading=[row for rows in given for row in rows],
        in_python=origin.in_python,
        key_count=len(keys),
        pages=pages,
    )
