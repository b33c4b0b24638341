"""Workers that start at once."""

import os

from tests.broker.app import App, WorkerProcess
from tests.forks import Fork


class ForkedWorker(WorkerProcess):
    def _spawn(self, command, env, module="tests.broker.faulty"):
        return Fork(module, command, env, (os.devnull, self._output.name, self._output.name))


class ForkingApp(App):
    """A worker that is given an environment or a program of its own still starts from nothing."""

    def start(self, *how, **settings):
        if how or "env" in settings:
            return super().start(*how, **settings)
        self.workers.append(ForkedWorker(self.arguments(**settings), env={}, module="clickmine"))
        return self.workers[-1]
