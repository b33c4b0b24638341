import json
import os
import subprocess
import sys


def clickmine(*arguments, status=0, env=None, input=""):
    command = [sys.executable, "-m", "clickmine", *map(str, arguments)]
    env = os.environ | {"COLUMNS": "200"} | (env or {})
    done = subprocess.run(command, input=input, capture_output=True, encoding="utf-8", env=env, timeout=300)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done


def lines_of(done):
    return [json.loads(line) for line in done.stdout.split("\n") if line]
