"""Log lines: plain on a terminal, JSON elsewhere. Callers never pass a secret or a record's content."""

import logging
import sys
import time
from datetime import UTC, datetime

import msgspec

from clickmine.model.text import printable

log = logging.getLogger("clickmine")

_QUIET_SECONDS = 60
_last_warned: dict[str, float] = {}


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        moment, level = datetime.fromtimestamp(record.created, UTC), record.levelname.lower()
        fields = {"time": moment, "level": level, "message": record.getMessage()}
        if record.exc_info:
            fields["trace"] = self.formatException(record.exc_info)
        if not sys.stderr.isatty():
            return msgspec.json.encode(fields).decode()
        return f"{moment:%H:%M:%S} {level:7} {printable(record.getMessage())}\n{fields.get('trace', '')}".rstrip()


def start_logging(level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    log.handlers, log.propagate = [handler], False
    log.setLevel(level)


def warn_rarely(subject: str, message: str) -> None:
    """At most one line a minute on a subject."""
    now = time.monotonic()
    if now - _last_warned.get(subject, -_QUIET_SECONDS) >= _QUIET_SECONDS:
        _last_warned[subject] = now
        log.warning(message)
