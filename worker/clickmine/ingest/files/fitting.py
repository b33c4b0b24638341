"""The settings for one file: the user's, with what they leave open taken from its sample."""

from typing import NamedTuple

from clickmine.ingest.choosing import choose, format_of, unwrapped
from clickmine.ingest.fields import folded, is_field, parse_mapping, quoted, spelt
from clickmine.ingest.files.reader import Reader
from clickmine.ingest.formats import POSTHOG_EVENT
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.time_fields import Sample
from clickmine.model.errors import ClickmineError, did_you_mean


class Fit(NamedTuple):
    name: str
    settings: InputSettings
    words: str  # how the file is read
    meaning: object  # files that are mined together must agree in it


def _present(mapping: str, sample: Sample) -> str:
    """A mapping without the fallbacks that the sample lacks."""
    known = {folded(name) for field in sample for name in (field, field.partition(".")[0])}
    parts = (
        "|".join(
            spelt(path) for path in part if not is_field(path) or known & {folded(spelt(path)), folded(path[0].name)}
        )
        for part in parse_mapping(mapping)
    )
    return "+".join(filter(None, parts))


def _words(kind: str, settings: InputSettings, sample: Sample) -> str:
    shown = [name for name in ("session", "item", "items", "time", "key") if name in settings.mappings]
    fields = {name: _present(settings.mappings[name], sample) for name in shown}
    chosen = [f"{name} = {text}" for name, text in fields.items() if text and (name != "key" or text[0] not in "@=")]
    wrapped = f" in {settings.envelope} envelopes" if settings.envelope else ""
    words = f"{kind}{f' of {settings.format}' if settings.format else ''}{wrapped}: {', '.join(chosen)}"
    words += "" if fields.get("time") else "; no time, so the rows' order counts"
    vendor = None if settings.format else format_of(sample)
    return words + (f" (it looks like {vendor}'s, which --format {vendor} reads better)" if vendor else "")


def fit(reader: Reader, name: str, settings: InputSettings) -> Fit | None:
    """None for a table without rows."""
    if (sample := reader.sample()) is None:
        return Fit(name, settings, reader.kind, reader.kind)
    if not sample:
        return None if reader.kind == "a table" else Fit(name, settings, reader.kind, None)
    # A name with signs in it, typed as it stands.
    as_typed = {
        setting: quoted(text)
        for setting, text in settings.mappings.items()
        if quoted(text) != text and quoted(text) in sample
    }
    found, doubts = choose(settings := settings.model_copy(update=as_typed), sample)
    if doubts:
        raise ClickmineError(f"{name}: {doubts[0]}")
    if "key" not in settings.model_fields_set and (keys := [field for field in sample if field.lower() == "key"]):
        found["key"] = keys[0]
    fitted = settings.model_copy(update=found)
    sample = unwrapped(sample, fitted.envelope)
    if fitted.format == "posthog":
        sample = {name.removeprefix(f"{POSTHOG_EVENT}."): values for name, values in sample.items()}
    if fitted.format and (vendor := format_of(sample)) and not _present(fitted.item, sample):
        raise ClickmineError(f"{name} has no {fitted.format} events; it looks like --format {vendor}")
    # A key or time that no record has would pass in silence.
    for setting in {"key", "time"} & settings.model_fields_set & fitted.mappings.keys() if not settings.format else ():
        if not _present(wanted := fitted.mappings[setting], sample):
            hint = f"(fields: {', '.join(sample)}){did_you_mean(wanted, sample)}"
            raise ClickmineError(f"{name} has no column {wanted!r} for --{setting} {hint}")
    meaning = {setting: folded(text) for setting, text in fitted.mappings.items()}
    return Fit(name, fitted, _words(reader.kind, fitted, sample), meaning)
