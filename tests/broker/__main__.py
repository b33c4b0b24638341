"""make broker. Given a command, it runs that with the broker's address in TEST_BOOTSTRAP."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

from tests.broker.broker import broker
from tests.broker.jars import Unavailable

signal.signal(signal.SIGTERM, signal.default_int_handler)
command = sys.argv[1:]
try:
    with suppress(KeyboardInterrupt), broker() as bootstrap:
        if command:
            sys.exit(subprocess.call(command, env=os.environ | {"TEST_BOOTSTRAP": bootstrap}))
        print(f"Apache Kafka listens at {bootstrap}. Ctrl-C stops it and deletes its data.", flush=True)
        signal.pause()
except Unavailable as cause:
    sys.exit(subprocess.call(command) if command else f"No Docker engine runs, and {cause}")
sys.exit(130 if command else 0)
