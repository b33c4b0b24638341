"""Apache Kafka from its own jars, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

VERSION = "4.4.0"
CLUSTER_ID = "Y2xpY2ttaW5lLXRlc3RzIQ"
# Short timers, so that rebalances, aborts and compaction happen within a test.
QUICK = {
    "auto.create.topics.enable": "false",
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "log.cleaner.backoff.ms": 300,
    "log.cleaner.dedupe.buffer.size": 8 << 20,
    "log.index.size.max.bytes": 1 << 18,
    "offsets.topic.num.partitions": 1,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 500,
    "transaction.state.log.num.partitions": 1,
}
_HERE = Path(__file__).parent


class Unavailable(Exception):
    pass


@cache
def fetched(project, name):
    """The folder, under that name in the cache, of the jars that a project's pom.xml lists."""
    folder = _HERE.parents[1] / ".cache" / name
    if not shutil.which("java") or not (folder.exists() or shutil.which("mvn")):
        raise Unavailable(f"the jars of {name} need Java 25 and Maven")
    if not folder.exists():
        folder.parent.mkdir(exist_ok=True)
        new = Path(tempfile.mkdtemp(dir=folder.parent))
        copy = ["dependency:copy-dependencies", "-DincludeScope=runtime", f"-DoutputDirectory={new}"]
        done = subprocess.run(["mvn", "-q", "-B", *copy], cwd=project, capture_output=True, text=True)
        if done.returncode:
            raise Unavailable(f"Maven could not fetch {name}: {done.stdout[:500]}")
        shutil.rmtree(new) if folder.exists() else new.rename(folder)
    return folder


def jars():
    return fetched(_HERE, f"kafka-{VERSION}")


def java(main, *arguments, options=("-XX:TieredStopAtLevel=1",)):
    """The command line of one of Kafka's programs."""
    quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
    return ["java", "-Xmx1g", "-XX:+UseSerialGC", quiet, *options, "-cp", f"{jars()}/*", main, *map(str, arguments)]


_next_port = iter(range(10_000 + os.getpid() % 100 * 200, 32_000))


def free_port():
    """Below the range of outgoing connections, one of which could take it before a server does."""
    for port in _next_port:
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port
    raise OSError("no free port")


def replication(nodes):
    return {
        "offsets.topic.replication.factor": nodes,
        "transaction.state.log.replication.factor": nodes,
        "transaction.state.log.min.isr": min(nodes, 2),
    }


def await_brokers(bootstrap, count, alive=lambda: True):
    admin, deadline = AdminClient({"bootstrap.servers": bootstrap, "log_level": 0}), time.monotonic() + 120
    while alive() and time.monotonic() < deadline:
        try:
            if len(admin.list_topics(timeout=1).brokers) >= count:
                return True
        except KafkaException:
            continue
        time.sleep(0.2)
    return False


class JarCluster:
    """Each node is a broker and a controller. `listeners` adds to the plain one, as name to port.

    A lone broker that is to be killed needs `controller_apart`. Otherwise it comes back still coordinating, is then
    fenced, and Kafka 4.4 drops the markers of transactions that end while a partition has no leader. Those hang.
    """

    def __init__(
        self, nodes=1, properties=None, listeners=None, format_arguments=(), full_jit=False, controller_apart=False
    ):
        self._options = () if full_jit else ("-XX:TieredStopAtLevel=1",)
        self._format_arguments = format_arguments
        self._folder = Path(tempfile.mkdtemp(prefix="clickmine-kafka-"))
        self._processes = {}
        self.nodes = range(nodes)
        self._all = range(nodes + controller_apart)
        voters = {node: free_port() for node in (self._all[-1:] if controller_apart else self.nodes)}
        ports = {node: free_port() for node in self.nodes}
        self.bootstrap = ",".join(f"127.0.0.1:{port}" for port in ports.values())
        for node in self._all:
            addresses = {"PLAINTEXT": ports[node], **(listeners or {})} if node in ports else {}
            addresses |= {"CONTROLLER": voters[node]} if node in voters else {}
            own = {
                "node.id": node,
                "process.roles": ",".join(["broker"] * (node in ports) + ["controller"] * (node in voters)),
                "controller.listener.names": "CONTROLLER",
                "controller.quorum.voters": ",".join(f"{at}@127.0.0.1:{port}" for at, port in voters.items()),
                "listeners": ",".join(f"{name}://127.0.0.1:{number}" for name, number in addresses.items()),
                "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL",
                "log.dirs": self._folder / f"data-{node}",
                "broker.heartbeat.interval.ms": 500,
                "broker.session.timeout.ms": 3000,
            }
            settings = QUICK | replication(nodes) | own | (properties or {})
            self._properties(node).write_text("".join(f"{name}={value}\n" for name, value in settings.items()))

    def _properties(self, node):
        return self._folder / f"{node}.properties"

    def __enter__(self):
        try:
            for node in self._all:
                arguments = ["format", "-t", CLUSTER_ID, "-c", self._properties(node), *self._format_arguments]
                subprocess.run(java("kafka.tools.StorageTool", *arguments), check=True, stdout=subprocess.DEVNULL)
            self.start(*self._all)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for node in list(self._processes):
            self.kill(node)
        shutil.rmtree(self._folder)

    def start(self, *nodes):
        log = self._folder / "log"
        with log.open("a") as out:
            for node in nodes:
                command = java("kafka.Kafka", self._properties(node), options=self._options)
                self._processes[node] = subprocess.Popen(command, stdout=out, stderr=out)
        running = self._processes.values()
        brokers = len(self._processes.keys() & self.nodes)
        up = await_brokers(self.bootstrap, brokers, lambda: all(one.poll() is None for one in running))
        assert up, log.read_text()[-3000:]

    def kill(self, node):
        process = self._processes.pop(node)
        process.kill()
        process.wait()
