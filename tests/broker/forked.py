"""Faulty workers that start at once, as forks of a process that has loaded the kernels."""

import multiprocessing
import os
import signal
import sys
from contextlib import suppress

from tests.broker import faulty
from tests.broker.app import WorkerProcess

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.broker.preloaded"])


def _run(arguments, env, log):
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    os.environ.update(env)
    sys.argv = ["clickmine", *arguments]
    faulty.run()


class _Fork:
    """As much of a Popen as a WorkerProcess uses."""

    def __init__(self, *arguments):
        self._process = _FORKS.Process(target=_run, args=arguments, daemon=True)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, seconds=None):
        self._process.join(seconds)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


class ForkedWorker(WorkerProcess):
    def _spawn(self, command, env):
        return _Fork(command, env, self._output.name)
