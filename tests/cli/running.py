import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.forks import Fork


def _forked(arguments, input):
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        for path, text in zip(streams, (input, "", ""), strict=True):
            path.write_text(text)
        fork = Fork("clickmine", arguments, {"COLUMNS": "200"}, streams)
        status = fork.wait(300)
        fork.kill()
        return subprocess.CompletedProcess(arguments, status, *(path.read_text() for path in streams[1:]))


def _started(arguments, input, env):
    command, env = [sys.executable, "-m", "clickmine", *arguments], os.environ | {"COLUMNS": "200"} | env
    return subprocess.run(command, input=input, capture_output=True, encoding="utf-8", env=env, timeout=300)


def clickmine(*arguments, status=0, env=None, input=""):
    """With an environment, even an empty one, it starts from nothing and reads a pipe."""
    arguments = list(map(str, arguments))
    done = _forked(arguments, input) if env is None else _started(arguments, input, env)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done


def lines_of(done):
    return [json.loads(line) for line in done.stdout.split("\n") if line]
