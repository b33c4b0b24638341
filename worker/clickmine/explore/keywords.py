"""The command's flags as a function's keywords."""

import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any, NamedTuple, get_origin

from pydantic.fields import FieldInfo

from clickmine.ingest.files.settings import FileSettings
from clickmine.ingest.settings import InputSettings
from clickmine.model.errors import SettingsError, did_you_mean
from clickmine.model.mining_settings import MiningSettings
from clickmine.pipeline.period import Period
from clickmine.pipeline.where import Where, conditions_of

_MODELS = (MiningSettings, InputSettings, FileSettings)
_FIELDS = {name: field for model in _MODELS for name, field in model.model_fields.items()}
_NAMES = (*_FIELDS, "since", "until", "where")
_NONE_IS_OFF = ("time", "user", "max_length", "max_patterns")
_JOINED = ("key", "session", "user", "item", "time", "order")
_FLAG = re.compile(r"(?<![\w'\"-])--([a-z-]+)(?: ('[^']*'|[A-Z\d][\w+=]*|[\w.]*[+=][\w.+=]*\w|\w+\b))?")
_PLAIN_VALUES = {"none", "sessions", "segment", "rudderstack", "snowplow", "posthog", "ga4"}


def _as_keyword(flag: re.Match[str]) -> str:
    name, after = flag[1].replace("-", "_"), flag[2]
    if name not in _NAMES:
        return flag[0].removeprefix("--") if name == "compare" else flag[0]
    if name in _FIELDS and _FIELDS[name].annotation is bool:
        return f"{name}=True" + f" {after}" * bool(after)
    if after and (after in _PLAIN_VALUES or not re.fullmatch("[a-z]+", after)):
        return f"{name}={after if after[0] == chr(39) else repr(after)}"
    return f"{name}=" + f" {after}" * bool(after)


def as_keywords(message: str) -> str:
    """With time='none' for `--time none`."""
    return _FLAG.sub(_as_keyword, message)


def _as_setting(name: str, field: FieldInfo, value: Any) -> Any:
    if value is None:
        return "none"
    if name in _JOINED and isinstance(value, list | tuple):
        return "+".join(map(str, value))
    if get_origin(field.annotation) is not tuple:
        return f"{value.total_seconds():f}s" if isinstance(value, timedelta) and name == "session_gap" else value
    if isinstance(value, Mapping) and name == "segments":
        return [f"{segment}={source}" for segment, source in value.items()]
    return [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)


class Keywords(NamedTuple):
    mining: dict[str, Any]
    reading: InputSettings
    options: FileSettings
    period: Period
    where: Where

    @staticmethod
    def of(keywords: dict[str, Any]) -> Keywords:
        """One value stands for a list of it, and None for the default, unless it can turn something off."""
        for name in (name for name in keywords if name not in _NAMES):
            raise SettingsError(f"there is no setting {name!r}{did_you_mean(name, _NAMES)}")
        given = {name: value for name, value in keywords.items() if value is not None or name in _NONE_IS_OFF}
        mining, reading, options = (
            {name: _as_setting(name, field, given[name]) for name, field in model.model_fields.items() if name in given}
            for model in _MODELS
        )
        period = Period(str(given.get("since", "")), str(given.get("until", "")))
        where = Where(conditions_of(given.get("where", ())))
        return Keywords(mining, where.reading(InputSettings.of(**reading)), FileSettings.of(**options), period, where)
