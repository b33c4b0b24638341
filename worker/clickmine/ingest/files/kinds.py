"""Telling a text file's kind from its first lines. Where they leave a doubt, the user is asked."""

import re

from clickmine.ingest.choosing import header_score
from clickmine.ingest.files.reader import Reader
from clickmine.ingest.files.record_lines import RecordLines
from clickmine.ingest.files.session_lines import SessionLines, body_of, is_spmf
from clickmine.ingest.files.settings import SEPARATORS, FileSettings
from clickmine.ingest.files.text import Lines
from clickmine.ingest.records import snowplow
from clickmine.ingest.settings import InputSettings
from clickmine.model.errors import ClickmineError

_JSON = re.compile(r'\s*(?:\{|\[\s*(?:$|["{\[\]]|-?[\d.]+\s*[,\]]))')
_WEB_LOG = re.compile(r'\[\d\d/\w{3}/\d{4}:\d\d:\d\d:\d\d|"(?:GET|POST) \S+ HTTP/|^#(?:Software|Version|Fields): ')
_FIRST = 5


def _guessed_kind(lines: Lines, options: FileSettings, settings: InputSettings) -> str:
    body = body_of(lines.sample)
    if body and body[0].startswith(('"[', "['")):
        return "sessions"  # lists as text, for which that reader names the mend
    for line in body[:_FIRST]:  # the first of them may be spoilt
        if _JSON.match(line) or snowplow.is_enriched(line):
            return "jsonl"
        if header_score(re.split(r"[,;\t|]", line), settings) >= 2 and '":' not in line:
            break
    if is_spmf(body):
        return "spmf"
    separated = max(sum(separator in line for line in body) for separator in SEPARATORS.values())
    is_table = 3 * separated > len(body) or re.search(r"\.[ct]sv(\.\w+)?$", lines.name.lower())
    return "csv" if is_table and not options.separator else "sessions"


def text_reader(lines: Lines, options: FileSettings, settings: InputSettings, sets_only: bool) -> Reader:
    kind = options.file_format or _guessed_kind(lines, options, settings)
    if kind != "jsonl" and _WEB_LOG.search(lines.sample[0]):
        raise ClickmineError(
            f"{lines.name} is a web server's log, with a click on each line; have the server write JSON, "
            "or convert the log to CSV under a header, and then set --session, --item and --paths-only"
        )
    if kind == "jsonl":
        return RecordLines(lines)
    if kind == "csv":
        from clickmine.ingest.files.tables import Table  # Arrow is slow to import, and other kinds don't need it

        return Table(lines, settings)
    return SessionLines(lines, kind == "spmf", options, settings, sets_only)
