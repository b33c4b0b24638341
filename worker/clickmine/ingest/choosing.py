"""Finding the envelope, session, item and time in a sample, where the user has not named them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from clickmine.ingest.fields import Hop, folded, is_field, parse_mapping, quoted, spelt
from clickmine.ingest.formats import ENVELOPES, SIGNS
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.time_fields import Sample, time_choices

# By falling preference. Names within a rank are equally likely, so having two of them is ambiguous.
_USUAL_NAMES = {
    "session": (
        "session",
        "sessionid usersession sessionkey sessionuuid domainsessionid visit visitid idvisit sid",
        "user userid visitor visitorid idvisitor anonymousid clientid customerid distinctid userpseudoid uid",
    ),
    "item": (
        "item",
        "itemid itemname page pagepath pagename pageurl path url event eventtype eventname action activity "
        "product productid productname sku screen screenname",
    ),
    "time": (
        "ts",
        "time timestamp eventtime eventtimestamp datetime createdat occurredat clickedat clicktime",
        "date eventdate",
    ),
}
_DEEPEST = 4
_MOST_LISTED = 40


class Choice(NamedTuple):
    found: dict[str, str]  # settings; where there is a doubt, the likeliest
    doubts: list[str]


def _parsed(value: Any) -> Any:
    """A cell may hold a JSON object."""
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(value) if isinstance(value, str) and value.startswith('{"') else value
    return value


def _fields(record: Any, prefix: str = "", depth: int = 1) -> Iterator[tuple[str, Any]]:
    for name, value in record.items() if isinstance(record, dict) else ():
        if not name.strip() or "`" in name or not is_field((Hop(name),)):
            continue  # no mapping can name it
        if depth < _DEEPEST and isinstance(inner := _parsed(value), dict) and inner:
            yield from _fields(inner, f"{prefix}{quoted(name)}.", depth + 1)
        else:
            yield prefix + quoted(name), value


def sample_of(records: Iterable[Any]) -> Sample:
    sample: Sample = {}
    for name, value in (field for record in records for field in _fields(record)):
        sample.setdefault(name, []).extend([] if value is None or value == "" else [value])
    return sample


def _roots(sample: Sample) -> set[str]:
    return {name.partition(".")[0] for name in sample}


def envelope_of(sample: Sample) -> str | None:
    wrapped = _roots(sample) == {"schema", "payload"}
    inner = _within(sample, ["payload."]) if wrapped else sample
    if {"op", "source"} <= _roots(inner) and _roots(inner) & {"before", "after"}:
        return "debezium"
    if _roots(sample) & {"__op", "__deleted"}:
        return "debezium-flat"
    return "connect" if wrapped else None


def _within(sample: Sample, prefixes: list[str]) -> Sample:
    return {name.removeprefix(one): sample[name] for one in prefixes for name in sample if name.startswith(one)}


def unwrapped(sample: Sample, envelope: str | None) -> Sample:
    return _within(sample, [name and f"{name}." for name in ENVELOPES[envelope].places]) if envelope else sample


def format_of(sample: Sample) -> str | None:
    names = {name.replace("`", "") for name in sample} | _roots(sample)
    return next((name for name, signs in SIGNS if signs <= names), None)


def _depth(name: str) -> int:
    return len(parse_mapping(name)[0][0])


def candidates(setting: str, names: Iterable[str]) -> list[str]:
    """The likeliest for a setting. Of a nested field, only the last name counts."""
    names = list(names)
    for rank in _USUAL_NAMES[setting]:
        if found := [name for name in names if folded(name.rpartition(".")[2]) in rank.split()]:
            return found
    return []


def header_score(cells: Sequence[str], settings: InputSettings) -> int:
    """How many of session, item and time a line names."""
    names = set(map(folded, cells))

    def is_named(setting: str) -> bool:
        paths = (path for part in parse_mapping(getattr(settings, setting)) for path in part)
        spellings = {getattr(settings, setting), *(name for path in paths for name in (spelt(path), path[0].name))}
        return bool(candidates(setting, cells) or names & set(map(folded, spellings)) - {""})

    return sum(map(is_named, _USUAL_NAMES))


def _usual(setting: str, sample: Sample, deepest: int) -> list[str]:
    """The least nested of the fields with a usual name. One that is always empty gives way to one that is not."""
    for depth in range(1, deepest + 1):
        if found := candidates(setting, (name for name in sample if _depth(name) == depth)):
            return [name for name in found if sample[name]] or found
    return []


def _owner_of_numbers(session: str, sample: Sample) -> str | None:
    """The field of the user, if the sessions go by small numbers that several users share."""
    numbers, users = sample[session], candidates("session", (name for name in sample if name != session))
    if (
        not users
        or len(sample[users[0]]) != len(numbers)
        or not all(re.fullmatch(r"\d{1,3}", str(one)) for one in numbers)
    ):
        return None
    pairs = set(zip(map(str, numbers), map(str, sample[users[0]]), strict=True))
    is_a_user = folded(users[0].rpartition(".")[2]) in _USUAL_NAMES["session"][-1].split()
    return users[0] if is_a_user and numbers and len(pairs) >= 1.5 * len(set(map(str, numbers))) else None


def choose(settings: InputSettings, sample: Sample) -> Choice:
    """For each of them that the settings leave open."""
    given, found, doubts = settings.model_fields_set, {}, []
    if "envelope" not in given and (envelope := envelope_of(sample)):
        found["envelope"] = envelope
    sample = unwrapped(sample, found.get("envelope", settings.envelope))
    names = list(sample)
    listed = f"(fields: {', '.join(names[:_MOST_LISTED])}{', …' * (len(names) > _MOST_LISTED)})"
    mend = f", or --format {vendor}" if (vendor := format_of(sample)) else ""
    has_sessions = any(isinstance(value, list) for value in sample.get(settings.items, ()))
    for setting in (name for name in ("session", "item") if name not in given):
        if choices := _usual(setting, sample, 1 if has_sessions else _DEEPEST):
            found[setting] = choices[0]
        if len(choices) > 1:
            doubts.append(f"the {setting} could be {' or '.join(choices)}; set --{setting}{mend} {listed}")
        elif not choices and not has_sessions:
            doubts.append(f"no column looks like the {setting}; set --{setting}{mend} {listed}")
    if "session" in found and (user := _owner_of_numbers(found["session"], sample)):
        found["session"] = f"{user}+{found['session']}"
        doubts.append(f"the sessions' numbers start again for each user; set --session {found['session']}")
    if has_sessions and "item" not in given and found.get("item", "item") != "item":
        found["items"] = settings.items
    if "time" not in given:
        taken = {found.get(name, getattr(settings, name)) for name in ("session", "item", "key")}
        others = {name: values for name, values in sample.items() if name not in taken}
        home = found.get("session", settings.session).rpartition(".")[0]
        usual = [name for name in others if candidates("time", [name])]
        times = time_choices(others, usual, lambda name: 0 if name.rpartition(".")[0] == home else _depth(name))
        times = times._replace(sure=candidates("time", times.sure) or times.sure)
        if times.sure:
            found["time"] = times.sure[0]
        if len(times.sure) > 1 or (times.unsure and not times.sure):
            could_be = " or ".join(times.sure or times.unsure)
            doubts.append(f"the time could be {could_be}; set --time{mend}, or --time none to go by the rows' order")
    return Choice(found, doubts)
