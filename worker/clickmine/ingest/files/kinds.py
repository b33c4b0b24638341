"""Telling a text file's kind from its first lines."""

import re

from clickmine.ingest.files.columns import header_score
from clickmine.ingest.files.json_lines import JsonLines
from clickmine.ingest.files.reader import Reader
from clickmine.ingest.files.session_lines import SessionLines, is_comment, is_spmf, read_header
from clickmine.ingest.files.tables import Table
from clickmine.ingest.files.text import SEPARATORS, Lines
from clickmine.ingest.settings import InputSettings
from clickmine.model.errors import ClickmineError


def _commonest_separator(lines: list[str]) -> str | None:
    count, separator = max((sum(separator in line for line in lines), separator) for separator in SEPARATORS)
    return separator if 3 * count > len(lines) else None


def _guessed_kind(name: str, filled: list[str], settings: InputSettings) -> str:
    if any(line.startswith(("{", '["', "[{")) or line == "[" for line in filled[:5]):
        return "jsonl"
    if any(map(is_spmf, filled[:5])):
        return "spmf"
    if _commonest_separator(filled) or re.search(r"\.[ct]sv(\.gz)?$", name.lower()):
        return "csv"
    if filled and header_score(filled[0].split(), settings) == 3:
        raise ClickmineError(f"{name} has a header, but no commas, semicolons or tabs between its columns")
    return "sessions"


def text_reader(lines: Lines, kind: str | None, settings: InputSettings, sets_only: bool) -> Reader:
    body = lines.sample[read_header(lines.sample).lines :]
    filled = [line.strip() for line in body if line.strip() and not is_comment(line)]
    kind = kind or _guessed_kind(lines.name, filled, settings)
    if kind == "jsonl":
        return JsonLines(lines, filled)
    if kind == "csv" and filled:
        return Table(lines, settings)
    return SessionLines(lines, kind == "spmf", None if kind == "spmf" else _commonest_separator(filled), sets_only)
