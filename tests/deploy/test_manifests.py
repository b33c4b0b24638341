"""The deployment files' commands and settings, against the real command line."""

import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.docs import ROOT
from tests.needs import program

DEPLOY = ROOT / "deploy"
# Each command gets as far as its first connection, with every setting checked.
UNTIL_CONNECTING = """
import sys
from clickmine.cli.app import main
from clickmine.kafka.cluster import Cluster
Cluster.__init__ = lambda _, settings: sys.exit(print("connects to", settings.bootstrap, *settings.kafka))
main()
"""


def connection_of(arguments, env):
    return subprocess.check_output(
        [sys.executable, "-c", UNTIL_CONNECTING, *arguments], env=os.environ | env, text=True
    )


def test_the_compose_stack():
    services = yaml.safe_load((DEPLOY / "compose/compose.yaml").read_text())["services"]
    assert all(port.startswith("127.0.0.1:") for service in services.values() for port in service.get("ports", ()))
    ours = [service for service in services.values() if service["image"].startswith("clickmine")]
    assert len(ours) == 4
    for service in ours:
        source, target, _ = service["volumes"][0].split(":")
        env = {
            name: value.replace(target, str(DEPLOY / "compose" / source))
            for name, value in service["environment"].items()
        }
        assert connection_of(service["command"], env) == "connects to kafka:19092\n"
    scraped = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())["scrape_configs"][0]
    assert {target.partition(":")[0] for target in scraped["static_configs"][0]["targets"]} <= set(services)


@pytest.mark.parametrize("folder", ["base", "overlays/example"])
def test_the_kubernetes_worker(folder):
    pod = yaml.safe_load((DEPLOY / "kubernetes/base/statefulset.yaml").read_text())["spec"]["template"]["spec"]
    arguments = [
        part.replace("/etc/clickmine", str(DEPLOY / "kubernetes" / folder)) for part in pod["containers"][0]["args"]
    ]
    env = {variable["name"]: "clickmine-0" for variable in pod["containers"][0]["env"]}
    assert "sasl.password" in connection_of(arguments, env | {"CLICKMINE_KAFKA_SASL_PASSWORD": "x"})


def test_the_alert_rules():
    subprocess.run([program("promtool"), "check", "config", DEPLOY / "prometheus/prometheus.yml"], check=True)
    subprocess.run([program("promtool"), "test", "rules", ROOT / "tests/deploy/alert-cases.yml"], check=True)
    for rule in yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"][0]["rules"]:
        if "record" in rule:
            continue
        assert len(rule["annotations"]["runbook"]) > 100
        assert rule["alert"] in (ROOT / "tests/deploy/alert-cases.yml").read_text()


def test_the_images_steps_give_a_program_that_runs_anywhere_and_compiles_nothing(tmp_path):
    """Without Docker: each RUN line, with its paths moved. This also installs from a built wheel."""
    source, home = tmp_path / "source", tmp_path / "clickmine"
    shutil.copytree(ROOT / "worker", source / "worker", ignore=shutil.ignore_patterns("__pycache__"))
    dockerfile = (ROOT / "docker/Dockerfile").read_text()
    for name in re.search(r"COPY (.*) /source/\n", dockerfile)[1].split():
        shutil.copy(ROOT / name, source)
    path = os.pathsep.join([str(home / "bin"), sys.exec_prefix + "/bin", os.defpath])
    env = {"PATH": path, "NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "PYTHONPATH": ""}
    env |= {"NUMBA_BOUNDSCHECK": "0", "NUMBA_OPT": "0", "PIP_COMPILE": "0"}  # the last two only for speed
    for step in re.findall(r"^RUN (.*)", dockerfile, re.MULTILINE):
        moved = step.replace("/source", str(source)).replace("/opt/clickmine", str(home))
        subprocess.run(["nice", "sh", "-c", moved], check=True, cwd=tmp_path, env=os.environ | env)
    shutil.rmtree(source)
    shutil.copy(ROOT / "docker/entrypoint.sh", home)
    env["NUMBA_CACHE_DIR"] = str(tmp_path / "shm")
    shown = subprocess.check_output(
        [home / "entrypoint.sh", "demo", "--seconds", "8"], cwd=tmp_path, env=env, text=True
    )
    assert "carts abandoned" in shown
    built, after = (
        sorted(file.name for file in folder.rglob("*.nbc")) for folder in (home / "kernels", tmp_path / "shm")
    )
    assert built and built == after
    assert list(home.rglob("report/web/scripts/main.js"))
