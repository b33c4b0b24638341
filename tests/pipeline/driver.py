"""Both stages in one thread, with topics in memory and a clock that the test moves."""

import itertools
import json
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from clickmine.ingest.records.decoder import Decoder
from clickmine.ingest.settings import InputSettings
from clickmine.model.mining_settings import MiningSettings
from clickmine.pipeline.formats.shuffle import Shuffle
from clickmine.pipeline.outbox import Outbox, Outgoing
from clickmine.pipeline.route import Router
from clickmine.pipeline.routing.announcer import Inputs
from clickmine.pipeline.routing.records import Records
from clickmine.pipeline.settings import Plan, TaskSettings
from clickmine.pipeline.task import KeyTask
from clickmine.pipeline.windows import SearchBudget
from tests.ingest.reading import described

START = 1_700_000_000_000
MINUTE, DAY = 60_000, 86_400_000


class Driver:
    """Times are in milliseconds."""

    def __init__(self, inputs=None, reading=None, task=None, **mining):
        self.plan = Plan(MiningSettings.of(**mining), InputSettings.of(**reading or {}), TaskSettings.of(**task or {}))
        self.inputs, self.now = inputs or {"clicks": 1}, START + 10 * DAY
        self.router = Router(Decoder(self.plan.input, with_ids=self.plan.task.matches), 1, self.plan.input.gap)
        self.state, self.snapshots, self.dead_letters, self.written = {}, [], [], Counter()
        self.matches = []
        self.turns = itertools.count  # of work in each cycle; fewer than it needs leave the rest for the next
        self.restart()

    def restart(self, only_key=None, **mining):
        self.plan = replace(self.plan, mining=MiningSettings.of(**mining)) if mining else self.plan
        self.task = KeyTask(0, self.plan, SearchBudget())
        self.task.restore(dict(self.state), only_key)

    def send(self, records):
        """Each is a topic and partition, a timestamp, a key and a value."""
        sources, stamps, keys, values = zip(*records, strict=True)
        for source in sources:
            self.router.clocks.setdefault(source, 0)
        outbox, values = Outbox(), [json.dumps(value).encode() for value in values]
        different = list(dict.fromkeys(sources))
        codes = np.array(list(map(different.index, sources)))
        routed = self.router.route(
            Records(values, list(keys), np.array(stamps), different, codes), self.now * 1000, outbox
        )
        self._deliver(outbox)
        return routed

    def send_sessions(self, sessions, key=None):
        return self.send([(("clicks", 0), START, key, {"items": session}) for session in sessions])

    def fall_quiet(self):
        for topic, count in self.inputs.items():
            self.router.clocks |= {(topic, partition): self.now * 1000 for partition in range(count)}
        self._deliver(Outbox())

    def forget(self, *keys, sessions_after=None):
        records = Shuffle(1, forget=keys), Shuffle(1, sessions=sessions_after)
        self._deliver(Outbox([Outgoing("shuffle", 0, None, one.to_record()) for one in records]))

    def _deliver(self, routed):
        self.router.flush(Inputs(self.inputs, self.now * 1000), self.now * 1000, routed)
        outbox = Outbox()
        for record in routed.records:
            self.task.receive(record.value, outbox)
        self.task.close_sessions(outbox)
        for _ in itertools.takewhile(lambda _: self.task.busy, self.turns()):
            self.task.work(outbox)
        self.task.checkpoint(0, outbox)
        outbox.ledger.post()
        for record in outbox.ahead + outbox.records:
            self.written[record.role] += len(record.value or b"")
            if record.role == "state":
                self.state[record.key] = record.value
            elif record.role == "matches":
                self.matches.append(json.loads(record.value))
            else:
                (self.snapshots if record.role == "patterns" else self.dead_letters).append(record)
        self.state = {key: value for key, value in self.state.items() if value is not None}

    def published(self):
        """Each key's snapshots, with None for a tombstone."""
        found = defaultdict(list)
        for record in self.snapshots:
            found[record.key.decode()].append(record.value and json.loads(record.value))
        return found

    def sessions(self):
        windows = self.task.state.windows
        return defaultdict(list, {key: windows.sessions_of(key).as_lists() for key in windows.miners})


def held(driver):
    """Each key's sessions, as their items, segments and pauses."""
    windows = driver.task.state.windows
    return {key: vars(described([windows.sessions_of(key)])) for key in windows.miners}
