"""Commands that start at once, as forks of a process that has loaded the kernels. A real start takes two seconds."""

import multiprocessing
import os
import runpy
import signal
import sys
import warnings
from contextlib import suppress

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.preloaded"])


def _run(module, arguments, env, streams):
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND if number else os.O_RDONLY), number)
    sys.stdin = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115
    os.environ.clear()
    os.environ.update(env)
    sys.argv = [module, *arguments]
    warnings.filterwarnings("ignore", module="runpy")  # that the parent has imported it
    runpy.run_module(module, run_name="__main__")


class Fork:
    """As much of a Popen of `python -m module` as the tests use. `streams` are the paths of the standard three."""

    def __init__(self, module, arguments, env, streams):
        self._process = _FORKS.Process(target=_run, args=(module, arguments, os.environ | env, streams), daemon=True)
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
