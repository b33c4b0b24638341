"""The real worker, which does to itself what the file named by FAULT_FILE says.

`kill STAGE STEP` and `stall STAGE STEP SECONDS` strike once, at that step of a commit. BUG plants a real fault.
"""

import faulthandler
import os
import signal
import threading
import time
from pathlib import Path

from clickmine.cli.app import main
from clickmine.kafka import mine_stage
from clickmine.kafka.cycle import loop, transactions
from clickmine.kafka.route import pacing
from clickmine.kafka.route import stage as route_stage
from clickmine.pipeline.task import KeyTask

STEPS = ("begin_transaction", "produce", "send_offsets_to_transaction", "commit_transaction")
_LARGER_THAN_CLOCKS = 400  # bytes of a shuffle record


def reach(step):
    stage = threading.current_thread().name
    try:
        action, *place = (order := Path(os.environ["FAULT_FILE"])).read_text().split()
    except FileNotFoundError:
        return
    if place[:2] == [stage, step]:
        order.unlink()
        if action == "stall":
            return time.sleep(float(place[2]))
        os.kill(os.getpid(), signal.SIGKILL if action == "kill" else signal.SIGSTOP)


class Producer(transactions.Producer):
    def begin_transaction(self):
        super().begin_transaction()
        self._has_clicks = False
        reach("begin_transaction")

    def produce(self, topic, value, *arguments, **options):
        super().produce(topic, value, *arguments, **options)
        self._has_clicks |= len(value or b"") > _LARGER_THAN_CLOCKS

    def send_offsets_to_transaction(self, *arguments):
        self.flush(1)
        reach("produce")
        # In the mine stage, a worker would notice this bug itself, and exit before the output is checked.
        if os.environ.get("BUG") == "commit_early" and threading.current_thread().name == "route":
            super().commit_transaction()
            if self._has_clicks:  # to repeat any other transaction does no harm
                reach("commit_early")
            super().begin_transaction()
        super().send_offsets_to_transaction(*arguments)
        reach("send_offsets_to_transaction")

    def commit_transaction(self, *arguments):
        super().commit_transaction(*arguments)
        reach("commit_transaction")


class SlowReader(route_stage.Reader):
    """While a file named `slowly` lies beside FAULT_FILE, so that a backlog outlasts the faults."""

    def read(self, most, timeout):
        if not Path(os.environ["FAULT_FILE"]).with_name("slowly").exists():
            return super().read(most, timeout)
        time.sleep(timeout)
        return super().read(40, 0.01)


def with_step(owner, name):
    real = getattr(owner, name)

    def wrapper(*arguments):
        reach(name)
        return real(*arguments)

    setattr(owner, name, wrapper)


def run():
    faulthandler.register(signal.SIGUSR1)
    transactions.Producer, route_stage.Reader = Producer, SlowReader
    loop._TRANSACTION_BYTES = int(os.environ.get("TRANSACTION_BYTES", loop._TRANSACTION_BYTES))
    pacing._RECORDS_AHEAD = int(os.environ.get("RECORDS_AHEAD", pacing._RECORDS_AHEAD))
    with_step(mine_stage.StateRecords, "keep_latest")
    with_step(KeyTask, "work")
    loop._STALLED_SECONDS = int(os.environ.get("STALLED_SECONDS", loop._STALLED_SECONDS))
    if os.environ.get("BUG") == "forget_open_sessions":
        restore = KeyTask.restore
        KeyTask.restore = lambda task, latest: (
            restore(task, latest),
            task.state.open.close_oldest(len(task.state.open)),
        )
    if os.environ.get("BUG") == "no_mining":
        mine_stage.MineStage._read = lambda *_: time.sleep(0.1)
    if os.environ.get("BUG") == "no_shuffle":
        resume = mine_stage.Reader.resume
        mine_stage.Reader.resume = lambda reader, source: source[0].endswith("-shuffle") or resume(reader, source)
    main()


if __name__ == "__main__":
    run()
