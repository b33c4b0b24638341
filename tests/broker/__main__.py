"""make broker"""

import signal
import sys
from contextlib import suppress

from tests.broker.broker import broker
from tests.broker.jars import Unavailable

signal.signal(signal.SIGTERM, signal.default_int_handler)
try:
    with suppress(KeyboardInterrupt), broker() as bootstrap:
        print(f"Apache Kafka listens at {bootstrap}. Ctrl-C stops it and deletes its data.", flush=True)
        signal.pause()
except Unavailable as cause:
    sys.exit(f"No Docker engine runs, and {cause}")
