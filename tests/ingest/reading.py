import json
from types import SimpleNamespace

import numpy as np

from clickmine.ingest.files.click_file import open_file
from clickmine.ingest.files.settings import FileSettings
from clickmine.ingest.records.decoder import Decoder
from clickmine.ingest.settings import InputSettings
from clickmine.model.sessions import NO_PAUSE
from clickmine.pipeline.offline import sessions_of


def decoded(values, keys=None, unframe=None, **settings):
    values = [value if isinstance(value, bytes) else json.dumps(value).encode() for value in values]
    decoder = Decoder(InputSettings.of(**settings), unframe)
    return decoder.decode(values, keys or [None] * len(values), lambda: list(range(len(values))))


def clicks_of(mapped):
    """Each as key, session, item and time."""
    assert not mapped.faults
    clicks = mapped.clicks
    return list(zip(clicks.keys.values(), clicks.sessions.values(), clicks.items.values(), clicks.times, strict=True))


def described(batches):
    """Each session's items, segments and pauses."""
    found = SimpleNamespace(sessions=[], segments=[], pauses=[])
    for batch in batches:
        found.sessions += batch.as_lists()
        columns = {name: column.values() for name, column in batch.segments.items()}
        found.segments += [{name: one[row] for name, one in columns.items() if one[row]} for row in range(len(batch))]
        pauses = np.full(batch.click_count, NO_PAUSE) if batch.pauses is None else batch.pauses
        found.pauses += [part.tolist() for part in np.split(pauses, batch.starts[1:])]
    return found


def read(*paths, **settings):
    """The sessions of some files, what was skipped, and the notes as one text."""
    options, notes = {name: settings.pop(name) for name in FileSettings.model_fields if name in settings}, []
    with open_file(list(map(str, paths)), InputSettings.of(**settings), FileSettings.of(**options)) as file:
        file.on_note = notes.append
        batches = list(sessions_of(file))
    return SimpleNamespace(**vars(described(batches)), skipped=file.skipped, notes="\n".join(notes))


def file_sessions(path, **settings):
    return read(path, **settings).sessions
