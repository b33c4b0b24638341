"""Finding the session, item and time among a file's columns."""

import re
from collections.abc import Sequence

from clickmine.ingest.mapper import Mapper
from clickmine.ingest.settings import InputSettings
from clickmine.model.errors import ClickmineError, did_you_mean

# By falling preference. Names within a rank are equally likely, so having two of them is ambiguous.
_USUAL_NAMES = {
    "session": (
        "session",
        "sessionid usersession sessionkey sessionuuid domainsessionid visit visitid sid",
        "user userid visitor visitorid anonymousid clientid customerid distinctid userpseudoid uid",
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


def folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def candidates(setting: str, columns: Sequence[str]) -> list[str]:
    """The likeliest columns for a setting. Of a nested field, only the last name counts."""
    for rank in _USUAL_NAMES[setting]:
        if found := [name for name in columns if folded(name.rpartition(".")[2]) in rank.split()]:
            return found
    return []


def header_score(cells: Sequence[str], settings: InputSettings) -> int:
    """How many of session, item and time a line names."""
    names = set(map(folded, cells))
    return sum(
        bool(candidates(setting, cells) or names & set(map(folded, re.split("[|+]", getattr(settings, setting)))))
        for setting in _USUAL_NAMES
    )


def quoted(column: str) -> str:
    return f"`{column}`" if re.search(r"[.|+\[\]]", column) else column


def fitted(settings: InputSettings, columns: Sequence[str], place: str, *, flat: bool) -> InputSettings:
    """The settings, with each field that the user left open taken from the columns."""
    chosen = {}
    listed = ", ".join(columns)
    for setting in ("key", "page", *_USUAL_NAMES):
        given = getattr(settings, setting)
        if setting in settings.model_fields_set:
            chosen[setting] = quoted(given) if flat and given in columns else given
        elif setting == "key":
            chosen[setting] = next((name for name in columns if folded(name) == "key"), given)
        elif setting != "page":
            found = candidates(setting, columns)
            if len(found) > 1:
                raise ClickmineError(
                    f"{place}: the {setting} could be {' or '.join(found)}; set --{setting} (columns: {listed})"
                )
            if not found and flat and setting != "time" and "items" not in columns:
                raise ClickmineError(
                    f"{place}: no column looks like the {setting}; set --{setting} (columns: {listed})"
                )
            chosen[setting] = (quoted(found[0]) if flat else found[0]) if found else given
    if "items" in columns and "item" not in settings.model_fields_set:
        chosen["items"] = settings.items
    return settings.model_copy(update=chosen)


def fitted_to_records(settings: InputSettings, columns: list[str], place: str) -> InputSettings:
    """A key or time that no record has would pass in silence, so that is refused."""
    chosen = fitted(settings, columns, place, flat=False)
    for setting in {"key", "time"} & settings.model_fields_set if not settings.format else ():
        wanted = [path[0].name for path in Mapper(chosen).fields([setting])]
        if wanted and columns and not set(wanted) & set(columns):
            raise no_column(place, setting, wanted[0], columns)
    return chosen


def no_column(place: str, setting: str, name: str, columns: list[str]) -> ClickmineError:
    listed = f"(columns: {', '.join(columns)}){did_you_mean(name, columns)}"
    return ClickmineError(f"{place} has no column {name!r} for --{setting} {listed}")
