import json
from types import SimpleNamespace

from clickmine.ingest.files.click_file import open_file
from clickmine.ingest.files.settings import FileSettings
from clickmine.ingest.records.decoder import Decoder
from clickmine.ingest.settings import InputSettings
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


def read(*paths, **settings):
    """The sessions of some files, what was skipped, and the notes as one text."""
    options, notes = {name: settings.pop(name) for name in FileSettings.model_fields if name in settings}, []
    with open_file(list(map(str, paths)), InputSettings.of(**settings), FileSettings.of(**options)) as file:
        file.on_note = notes.append
        sessions = [session for batch in sessions_of(file) for session in batch.as_lists()]
    return SimpleNamespace(sessions=sessions, skipped=file.skipped, notes="\n".join(notes))


def file_sessions(path, **settings):
    return read(path, **settings).sessions
