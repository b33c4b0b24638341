"""The `clickmine` command."""

import gc
import os
import sys
import time
from importlib.metadata import version
from typing import Annotated

import typer

from clickmine.cli import demo, generate, inspect, mine, query, removal, replay, run, show, view
from clickmine.cli.options import with_settings
from clickmine.cli.terminal import show_note, tell
from clickmine.model.errors import ClickmineError, SettingsError
from clickmine.native.compiling import ready_kernels, while_compiling
from clickmine.telemetry.logs import log

_SECONDS_BETWEEN_NOTES = 3

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for _command in (
    run.run,
    mine.mine,
    inspect.inspect,
    replay.replay,
    show.show,
    query.query,
    view.view,
    removal.forget,
    removal.reset,
    generate.generate,
):
    app.command()(with_settings(_command))
app.command()(demo.demo)


@app.callback(invoke_without_command=True)
def _about(
    context: typer.Context, show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """What visitors do together, do in order, and fail to do: from Kafka or from a file."""
    if show_version:
        print(f"clickmine {version('clickmine')}")
        raise typer.Exit
    if not context.invoked_subcommand:
        print(context.get_help())


class _CompilingNotes:
    """A line when compiling begins, and one every few seconds while it goes on."""

    def __init__(self) -> None:
        self._last: float | None = None

    def tick(self) -> None:
        if self._last is None:
            message = "Compiling the mining kernels, only this first time."
        elif time.monotonic() - self._last > _SECONDS_BETWEEN_NOTES:
            message = f"Still compiling; kernels ready: {len(ready_kernels)}."
        else:
            return
        self._last = time.monotonic()
        (log.info if log.handlers else show_note)(message)


def _tune_collector() -> None:
    # Batches make many short-lived objects and no cycles, so frequent collections would be pure cost.
    gc.freeze()
    gc.set_threshold(200_000, 10, 100)
    gc.enable()


def main() -> None:
    while_compiling(_CompilingNotes().tick)
    _tune_collector()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = app(standalone_mode=False)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0
    except typer.Abort, KeyboardInterrupt:
        status = 130
    except ClickmineError as error:
        tell(f"error: {error}")
        status = 2 if isinstance(error, SettingsError) else 1
    except typer.TyperException as error:
        tell(f"error: {error.format_message()}")
        status = 2
    sys.exit(status)
