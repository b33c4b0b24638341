"""Consume and parse, and nothing else. Prints its clicks a CPU-second and a second."""

import sys
import time

import orjson
from confluent_kafka import Consumer

bootstrap, topic, clicks = sys.argv[1], sys.argv[2], int(sys.argv[3])
tuning = {"fetch.queue.backoff.ms": 10, "fetch.wait.max.ms": 20, "enable.auto.commit": False}
consumer = Consumer({"bootstrap.servers": bootstrap, "group.id": "bare", "auto.offset.reset": "earliest"} | tuning)
consumer.subscribe([topic])
left, cpu, clock = clicks, time.process_time(), time.monotonic()
while left > 0:
    messages = consumer.consume(1000, 0.1)
    for message in messages:
        orjson.loads(message.value())
    left -= len(messages)
print(clicks / (time.process_time() - cpu), clicks / (time.monotonic() - clock))
consumer.close()
