"""One real Apache Kafka broker: in a container where a Docker engine runs, otherwise from its jars."""

import os
import shutil
import subprocess
from contextlib import contextmanager

from tests.broker.jars import CLUSTER_ID, QUICK, VERSION, JarCluster, await_brokers, free_port, replication


def _docker_runs():
    return shutil.which("docker") and not subprocess.run(["docker", "info"], capture_output=True).returncode


@contextmanager
def _container():
    from testcontainers.core.container import DockerContainer

    port = free_port()
    own = {
        "node.id": 0,
        "process.roles": "broker,controller",
        "controller.listener.names": "CONTROLLER",
        "controller.quorum.voters": "0@localhost:9093",
        "listeners": f"PLAINTEXT://:{port},CONTROLLER://localhost:9093",
        "advertised.listeners": f"PLAINTEXT://127.0.0.1:{port}",
    }
    container = DockerContainer(f"apache/kafka:{VERSION}").with_env("CLUSTER_ID", CLUSTER_ID)
    for name, value in (QUICK | replication(1) | own).items():
        container.with_env("KAFKA_" + name.upper().replace(".", "_"), str(value))
    with container.with_bind_ports(port, ("127.0.0.1", port)):
        assert await_brokers(f"127.0.0.1:{port}", 1), container.get_logs()
        yield f"127.0.0.1:{port}"


@contextmanager
def broker():
    """Gives its address. Raises Unavailable. TEST_BOOTSTRAP names one that `make broker` has started."""
    if address := os.environ.get("TEST_BOOTSTRAP"):
        yield address
    elif _docker_runs():
        with _container() as bootstrap:
            yield bootstrap
    else:
        with JarCluster(full_jit=True) as cluster:
            yield cluster.bootstrap
