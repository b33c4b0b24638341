"""clickmine mine"""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from clickmine.cli import present as how
from clickmine.cli import questions
from clickmine.cli.options import Given
from clickmine.cli.terminal import progress, tell, told
from clickmine.explore.run import Run, refuse_to_overwrite
from clickmine.ingest.files.click_file import open_file
from clickmine.ingest.files.settings import FileSettings
from clickmine.ingest.settings import InputSettings
from clickmine.model.mining_settings import MiningSettings
from clickmine.pipeline.period import Period
from clickmine.pipeline.warm_up import compile_aside
from clickmine.pipeline.where import Where
from clickmine.report.page import MOST_KEYS

Files = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE...",
        help="CSV, TSV, JSON Lines, Parquet, SPMF or a session a line; a folder or a glob; - for stdin.",
    ),
]


def mine(
    files: Files,
    mining: Annotated[Given, MiningSettings],
    reading: InputSettings,
    options: FileSettings,
    as_json: how.AsJson = False,
    as_csv: how.AsCsv = False,
    html: Annotated[Path | None, typer.Option(help="Also write a self-contained page to this file.")] = None,
    top: how.Top = 10,
    sort: how.Sort = how.Order.score,
    pattern: how.OnePattern = None,
    since: Annotated[
        str | None, typer.Option(help="Only sessions that end at or after this time, or since 24h ago.")
    ] = None,
    until: Annotated[str | None, typer.Option(help="Only sessions that end before this time.")] = None,
    where: how.Conditions = None,
    compare: questions.Groups = None,
    around: questions.Item = None,
    sessions: questions.Pattern = None,
) -> None:
    """Mine files, without Kafka: the whole of them and without decay, unless you set --window."""
    told.clear()
    how.check_one_form(as_json, as_csv)
    question, chosen = questions.Question(compare, around, sessions, pattern), Where(where)
    run = Run(given := mining | how.counting(pattern), Period(since, until), chosen, tell)
    compile_aside(sequences=bool(given.get("sequences", True)), findings=bool(given.get("findings", True)))
    if as_json and pattern is None and not question:
        run.on_step.append(partial(how.print_snapshot, order=sort))
    if html and pattern is None:
        run.on_step.append(run.keep_for_report)
    with (
        open_file(files, question.reading(chosen.reading(reading)), options) as source,
        progress(source, "Mining", not (as_json and sys.stdout.isatty())),
    ):
        if html:
            refuse_to_overwrite(html, source.paths)
        run.read(source, roster := question.roster())
    if html:
        run.write_report(html, told)
        keys = len(run.miners)
        tell(f"Wrote {html}" + f", with the {MOST_KEYS} largest of {keys:,} keys" * (keys > MOST_KEYS))
    miners = [run.miners[key] for key in sorted(run.miners)]
    if question:
        return questions.present(question.answers(miners, roster), as_json, as_csv, top)
    if pattern is None:
        return how.present([run.snapshot(miner.key) for miner in miners], as_json, as_csv, top, sort)
    how.present_counts({miner: run.snapshot(miner.key) for miner in miners}, as_json, as_csv)
