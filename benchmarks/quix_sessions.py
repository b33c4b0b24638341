"""Quix Streams doing only exactly-once sessions, with no mining. Prints its clicks a CPU-second and a second."""

import sys
import tempfile
import time

from quixstreams import Application

bootstrap, topic, wanted = sys.argv[1], sys.argv[2], int(sys.argv[3])
GAP_MS = 1_800_000
seen, began = 0, ()


def add_click(click, state):
    """Keep each session's clicks, and hand the session on when its next click comes after the gap."""
    global seen, began
    seen, began = seen + 1, began or (time.process_time(), time.monotonic())
    session = state.get(click["session"], {"items": [], "last": click["ts"]})
    ended = session["items"] if click["ts"] - session["last"] > GAP_MS else None
    state.set(click["session"], {"items": [*([] if ended else session["items"]), click["item"]], "last": click["ts"]})
    if seen == wanted:
        app.stop()
    return ended


with tempfile.TemporaryDirectory() as folder:
    app = Application(
        bootstrap,
        consumer_group=f"{topic}-quix",
        auto_offset_reset="earliest",
        processing_guarantee="exactly-once",
        state_dir=folder,
        loglevel="ERROR",
        consumer_extra_config={"fetch.queue.backoff.ms": 10, "fetch.wait.max.ms": 20},
    )
    sessions = app.dataframe(app.topic(topic)).apply(add_click, stateful=True).filter(bool)
    sessions.to_topic(app.topic(f"{topic}-quix-sessions"))
    app.run()
    print(seen / (time.process_time() - began[0]), seen / (time.monotonic() - began[1]))
