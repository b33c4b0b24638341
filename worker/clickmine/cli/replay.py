"""clickmine replay"""

import shlex
import uuid
from collections.abc import Iterator
from typing import Annotated

import typer

from clickmine.cli.mine import Files
from clickmine.cli.terminal import progress, tell, tell_skipped
from clickmine.ingest.fields import quoted
from clickmine.ingest.files.click_file import ClickFile, open_file
from clickmine.ingest.files.settings import FileSettings
from clickmine.ingest.settings import InputSettings
from clickmine.kafka.settings import ClusterSettings
from clickmine.model.errors import SettingsError
from clickmine.model.sessions import Clicks
from clickmine.pipeline.offline import as_clicks, sessions_of, with_visitors_joined
lazy from clickmine.kafka import topics
lazy from clickmine.kafka.cluster import Cluster
lazy from clickmine.kafka.sender import OWN_FIELDS, Record, Sender, click_records, session_records

Topic = Annotated[str, typer.Option(help="Topic to write to; created if there is none.")]


def _single_clicks(source: ClickFile) -> Iterator[Record]:
    # Ids sort in file order, and differ from those of an earlier replay whose sessions are still open.
    run, number = uuid.uuid4().hex[:6], 0
    for batch in with_visitors_joined(source, f"{run}-timed-"):
        clicks = batch if isinstance(batch, Clicks) else as_clicks(batch, f"{run}-", number)
        yield from click_records(clicks.take((~clicks.itemless).nonzero()[0]))
        number += len(batch)


def replay(
    files: Files,
    topic: Topic,
    connection: ClusterSettings,
    reading: InputSettings,
    options: FileSettings,
    clicks: Annotated[bool, typer.Option("--clicks", help="Send single clicks, not whole sessions.")] = False,
) -> None:
    """Send a file to a topic, as whole sessions, which a worker mines at once."""
    for name in OWN_FIELDS & reading.segment_fields.keys():
        raise SettingsError(
            f"the records have a field {name!r} of their own; name that segment otherwise, as NAME=FIELD"
        )
    with open_file(files, reading, options) as source:
        cluster = Cluster(connection)
        # A bad row must stop the replay before it starts, or a second try would send the rest twice.
        with progress(source, "Checking"):
            for _ in source.batches() if not options.skip_bad_rows else ():
                pass
        topics.ensure_input(cluster, topic)
        sender, source.on_note = Sender(connection, topic), tell
        with progress(source, "Sending"):
            for records in [_single_clicks(source)] if clicks else map(session_records, sessions_of(source)):
                sender.send(records)
            sender.flush()
    tell_skipped(source.skipped)
    tell(f"Sent {sender.sent:,} {'clicks' if clicks else 'sessions'} to {topic}.")
    if flags := [word for name in reading.segment_fields for word in ("--segments", quoted(name))]:
        tell(f"For their segments, run the worker with {shlex.join(flags)}")
