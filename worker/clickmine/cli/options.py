"""Each setting is one flag, one environment variable and one key of a TOML file. They win in that order."""

import inspect
import os
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, get_origin

import msgspec
import typer
from pydantic.fields import FieldInfo

from clickmine.ingest.files.settings import FileSettings
from clickmine.ingest.records.registry import RegistrySettings
from clickmine.ingest.settings import InputSettings
from clickmine.kafka.settings import AppSettings, ClusterSettings, WorkerSettings
from clickmine.model.errors import SettingsError, did_you_mean
from clickmine.model.mining_settings import MiningSettings
from clickmine.model.settings import Settings
from clickmine.pipeline.settings import TaskSettings

PANELS: dict[type[Settings], str] = {
    ClusterSettings: "Kafka",
    AppSettings: "Kafka",
    WorkerSettings: "Kafka",
    MiningSettings: "Mining",
    InputSettings: "Input",
    FileSettings: "Input",
    RegistrySettings: "Input",
    TaskSettings: "Timer and limits",
}
_PAPERS = ("preset", "threshold", "error", "negation")
_PREFIX = "CLICKMINE_"

Command = Callable[..., None]
Given = dict[str, Any]


def _flag(name: str, field: FieldInfo, panel: str) -> inspect.Parameter:
    flag, origin = "--" + name.replace("_", "-"), get_origin(field.annotation)
    kind: Any = list[str] if origin in (tuple, dict) else str
    if field.annotation is bool:
        flag, kind = f"{flag}/--no-{flag[2:]}", bool
    text = f"{field.description}" + " Repeatable." * (origin in (tuple, dict))
    if not field.is_required() and field.default not in (None, (), {}) and "unless set" not in text:
        text += f" Default: {str(field.default).lower()}."
    option = typer.Option(
        flag,
        help=text.replace("[", r"\["),
        show_default=False,
        metavar=None if kind is bool else "VALUE",
        rich_help_panel="Advanced: the papers' own settings" if name in _PAPERS else panel,
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )


def _read(path: Path, what: str) -> str:
    try:
        return path.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise SettingsError(f"can't read {what} {path}: {getattr(error, 'strerror', 'it is not UTF-8 text')}") from None


def _flattened(table: Given, prefix: str = "") -> Given:
    """TOML reads `sasl.username = …` as a table within a table."""
    flat: Given = {}
    for name, value in table.items():
        if isinstance(value, dict):
            flat |= _flattened(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = str(value).lower() if isinstance(value, bool) else str(value)
    return flat


def _from_file(path: Path) -> Given:
    try:
        given = {
            name.replace("-", "_"): value for name, value in tomllib.loads(_read(path, "the configuration")).items()
        }
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}") from None
    known = [name for model in PANELS for name in model.model_fields]
    for name, value in given.items():
        if name not in known:
            hint = "; settings stand at the top level" if isinstance(value, dict) else did_you_mean(name, known)
            raise SettingsError(f"{path}: there is no setting {name!r}{hint}")
    return given


def _pairs(name: str, texts: list[str]) -> Given:
    if not all("=" in text for text in texts):
        raise SettingsError(f"--{name} takes NAME=VALUE")
    return {key.strip(): value for key, _, value in (text.partition("=") for text in texts)}


def _with_files_read(name: str, table: Given) -> Given:
    """`sasl.password.file` names a file that holds `sasl.password`."""
    return {
        key.removesuffix(".file"): _read(Path(value), f"{name} {key}").rstrip("\r\n")
        if key.endswith(".file")
        else value
        for key, value in table.items()
    }


def _gathered(model: type[Settings], file: Given, flags: Given) -> Given:
    given: Given = {}
    for name, field in model.model_fields.items():
        variable, origin = _PREFIX + name.upper(), get_origin(field.annotation)
        if origin is dict:
            if not isinstance(file.get(name, {}), dict):
                raise SettingsError(f"{name} must be a TOML table")
            environment = {
                key.removeprefix(variable + "_").lower().replace("_", "."): value
                for key, value in os.environ.items()
                if key.startswith(variable + "_")
            }
            for table in (_flattened(file.get(name, {})), environment, _pairs(name, flags[name] or [])):
                given[name] = given.get(name, {}) | _with_files_read(name, table)
            continue
        values = [
            flags[name] or None if origin is tuple else flags[name],
            os.environ.get(variable) or None,
            file.get(name),
        ]
        value = next((value for value in values if value is not None), None)
        if origin is tuple and isinstance(value, str):
            value = _listed(value)
        if value is not None:
            given[name] = value
    return given


def _listed(text: str) -> list[str]:
    try:
        return msgspec.json.decode(text, type=list[str])
    except msgspec.DecodeError:
        return [text]


def with_settings(command: Command) -> Command:
    """Give a command flags for each parameter that is a group of settings.

    A parameter of type `Annotated[Given, Model]` gets what the user gave, not yet checked.
    """
    own, groups, unchecked = [], {}, set()
    for name, parameter in inspect.signature(command).parameters.items():
        kind = parameter.annotation
        if get_origin(kind) is Annotated and isinstance(kind.__metadata__[0], type):
            kind = kind.__metadata__[0]
            unchecked.add(name)
        if isinstance(kind, type) and kind in PANELS:
            groups[name] = kind
        else:
            own.append(parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))

    def run(config: Path | None, **flags: Any) -> None:
        file = _from_file(config) if config else {}
        arguments = {parameter.name: flags[parameter.name] for parameter in own}
        for name, model in groups.items():
            given = _gathered(model, file, flags)
            arguments[name] = given if name in unchecked else model.of(**given)
        command(**arguments)

    option = typer.Option("--config", envvar=_PREFIX + "CONFIG", show_envvar=False, help="A TOML file of settings.")
    parameters = [
        *own,
        inspect.Parameter(
            "config", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[Path | None, option]
        ),
        *(_flag(name, field, PANELS[model]) for model in groups.values() for name, field in model.model_fields.items()),
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    return run
