"""clickmine query"""

from collections import Counter
from typing import Annotated

import msgspec
import typer

from clickmine.cli import present as how
from clickmine.cli import questions
from clickmine.cli.options import Given
from clickmine.cli.terminal import tell
from clickmine.explore.run import warnings_of
from clickmine.ingest.faults import skip_notes
from clickmine.kafka.settings import AppSettings, ClusterSettings
from clickmine.miner import Miner
from clickmine.model.mining_settings import MiningSettings, is_duration
from clickmine.model.snapshot.snapshot import Heading
from clickmine.pipeline.sessions.too_long import short_enough
from clickmine.pipeline.where import Where
from clickmine.pipeline.windows import miner_over, sessions_in
lazy from clickmine.kafka.cluster import Cluster
lazy from clickmine.kafka.lookup import Lookup, committed_miner


def _inherited(workers: Given, given: Given) -> Given:
    """The workers' settings, less those that follow from one that is given."""
    if "preset" in given:
        return {"window": workers["window"]}
    derived = ["step", "recent"] if given.keys() & {"window", "step"} else []
    if is_duration(given.get("window")) and not is_duration(workers["window"]):
        derived += ["decay", "threshold", "preset"]
    return {name: workers[name] for name in MiningSettings.model_fields if name in workers and name not in derived}


def _without_long_sessions(whole: Miner) -> Miner:
    if (most := whole.settings.max_session_clicks) is None:
        return whole
    sessions = short_enough(sessions_in(whole, whole.window.span), most, skipped := Counter[str]())
    for line in skip_notes(skipped):
        tell(line)
    return miner_over(sessions, whole) if skipped else whole


def query(
    key: Annotated[str, typer.Argument(help="Whose window to mine.")],
    connection: ClusterSettings,
    app: AppSettings,
    mining: Annotated[Given, MiningSettings],
    as_json: how.AsJson = False,
    as_csv: how.AsCsv = False,
    top: how.Top = 10,
    sort: how.Sort = how.Order.score,
    pattern: how.OnePattern = None,
    where: how.Conditions = None,
    compare: questions.Groups = None,
    around: questions.Item = None,
    sessions: questions.Pattern = None,
) -> None:
    """Mine a key's committed window now. Settings that you don't give are those of its latest snapshot."""
    how.check_one_form(as_json, as_csv)
    question = questions.Question(compare, around, sessions, pattern)
    chosen, cluster, given = Where(where), Cluster(connection), mining | how.counting(pattern)
    if latest := Lookup.of_snapshots(cluster, app).latest_of(key):
        given = _inherited(msgspec.json.decode(Heading.from_json(latest).settings), given) | given
    miner = _without_long_sessions(committed_miner(cluster, app, key, MiningSettings.of(**given)))
    miner = chosen.miner_of(miner) if chosen else miner
    for line in (*chosen.outcome(), *warnings_of([miner], mining)):
        tell(line)
    if question:
        return questions.present(question.answers([miner], None), as_json, as_csv, top)
    snapshot = miner.snapshot()
    if pattern is None:
        return how.present([snapshot], as_json, as_csv, top, sort)
    how.present_counts({miner: snapshot}, as_json, as_csv)
