"""TLS, SCRAM and ACLs, on a broker of its own."""

import os
import subprocess
import sys
import urllib.request

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import AclBinding

from clickmine.ingest.shop import shop_sessions
from tests.broker.app import App, WorkerProcess, eventually, flags_of
from tests.broker.jars import JarCluster, free_port
from tests.cli.running import clickmine
from tests.docs import table_under

PASSWORD = "never-in-a-log"
MODULES = "org.apache.kafka.common.security"
USERS = ("worker", "lacking")


@pytest.fixture(scope="module")
def secured(kafka_jars, tmp_path_factory):
    """The plain listener is the tests' own, with every right."""
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    store = ["-keystore", folder / "broker.p12", "-storepass", "storepass", "-alias", "broker"]
    subject = ["-dname", "CN=broker", "-ext", "SAN=ip:127.0.0.1"]
    subprocess.run(["keytool", "-genkeypair", "-keyalg", "RSA", *subject, *store], check=True, capture_output=True)
    subprocess.run(
        ["keytool", "-exportcert", "-rfc", "-file", folder / "ca.crt", *store], check=True, capture_output=True
    )
    (folder / "password").write_text(PASSWORD + "\n")
    properties = {
        "ssl.keystore.location": folder / "broker.p12",
        "ssl.keystore.password": "storepass",
        "sasl.enabled.mechanisms": "SCRAM-SHA-512,OAUTHBEARER",
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": f"{MODULES}.scram.ScramLoginModule required;",
        "listener.name.sasl_ssl.oauthbearer.sasl.jaas.config": f"{MODULES}.oauthbearer.OAuthBearerLoginModule "
        'required unsecuredLoginStringClaim_sub="broker";',
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
    }
    users = [part for user in USERS for part in ("--add-scram", f"SCRAM-SHA-512=[name={user},password={PASSWORD}]")]
    with JarCluster(1, properties, {"SASL_SSL": port}, users) as cluster:
        yield cluster.bootstrap, f"127.0.0.1:{port}", folder


def prepare(app, user, without=None):
    """Topics made beforehand, and the ACLs of the docs."""
    app.create(app.topic("shuffle"), 2, {"retention.ms": "-1"})
    for role in ("state", "patterns"):
        app.create(app.topic(role), 2, {"cleanup.policy": "compact"})
    app.create(app.topic("dead-letters"), 1)
    acls = []
    for kind, name, operations in table_under("security", "ACLs"):
        names = {"each input topic": (app.input, "LITERAL"), "APP-*": (f"{app.id}-", "PREFIXED")}
        resource = names.get(name, (name.replace("APP", app.id), "LITERAL"))
        for operation in operations.split(", "):
            if (kind, name, operation) != without:
                spelt = {"DescribeConfigs": "DESCRIBE_CONFIGS"}.get(operation, operation)
                acls.append(AclBinding(kind.replace(" ", "_"), *resource, f"User:{user}", "*", spelt, "ALLOW"))
    for answer in app.admin.create_acls(acls).values():
        answer.result()


def scram(secured):
    kafka = ["security.protocol=SASL_SSL", f"ssl.ca.location={secured[2] / 'ca.crt'}", "sasl.mechanism=SCRAM-SHA-512"]
    return [*kafka, f"sasl.password.file={secured[2] / 'password'}"]


def start(app, secured, user="worker", *more):
    address, kafka = secured[1], [*scram(secured), *more]
    return app.start(env=os.environ | {"CLICKMINE_KAFKA_SASL_USERNAME": user}, bootstrap=address, kafka=kafka)


@pytest.fixture
def app(secured):
    with App(secured[0], input_partitions=0, step=50) as app:
        app.input = app.settings["input"] = f"clicks-of-{app.id}"
        app.create(app.input, 1)
        app.send_sessions(shop_sessions(100)), app.send([b"?"])
        yield app


def test_the_documented_acls_are_enough(app, secured):
    prepare(app, "worker")
    worker = start(app, secured)
    app.await_totals({"shop": 100})
    eventually(lambda: app.read("dead-letters"))
    worker.stop()
    oauth = [
        "sasl.mechanism=OAUTHBEARER",
        "enable.sasl.oauthbearer.unsecure.jwt=true",
        "sasl.oauthbearer.config=principal=worker",
    ]
    again = start(app, secured, "worker", *oauth)
    app.send_sessions(shop_sessions(50))
    app.await_totals({"shop": 150})
    with app.consumer() as consumer:
        eventually(
            lambda: any(consumer.get_watermark_offsets(TopicPartition(app.topic("shuffle"), n))[0] for n in (0, 1))
        )
    assert PASSWORD not in worker.log + again.log and "can't" not in worker.log + again.log


@pytest.mark.parametrize(
    "without",
    [
        ("topic", "each input topic", "Read"),
        ("topic", "APP-*", "Read"),
        ("topic", "APP-*", "Write"),
        ("topic", "APP-*", "DescribeConfigs"),
        ("group", "APP-*", "Read"),
        ("transactional id", "APP-*", "Write"),
    ],
    ids=" ".join,
)
def test_a_missing_acl_gives_a_clear_error(app, secured, without):
    prepare(app, "lacking", without)
    assert "grant the ACLs in docs/security.md" in start(app, secured, "lacking").error()


def test_show_query_and_view_need_only_read_on_the_topics(app, secured):
    app.start(), app.await_totals({"shop": 100})
    read = AclBinding("topic", f"{app.id}-", "PREFIXED", "User:lacking", "*", "READ", "ALLOW")
    app.admin.create_acls([read])[read].result()
    flags = flags_of({"bootstrap": secured[1], "app_id": app.id, "kafka": [*scram(secured), "sasl.username=lacking"]})
    for command in (["show"], ["show", "shop"], ["query", "shop"]):
        done = clickmine(*command, *flags)
        assert "shop" in done.stdout and "uthoriz" not in done.stderr
    app.workers.append(view := WorkerProcess([sys.executable, "-m", "clickmine", "view", *flags, "--port", "0"]))
    address = view.await_log(r"http://[\d.:]+/")[0]
    eventually(lambda: app.check_workers() or b"shop" in urllib.request.urlopen(address + "keys").read())
    assert "uthoriz" not in view.log


# It stands in for AWS's library, with tokens that this broker takes. They last two seconds.
FAKE_SIGNER = """
import base64, json, sys, time

class MSKAuthTokenProvider:
    def generate_auth_token(region):
        if region != "eu-west-1":
            raise LookupError("no credentials")
        print("signed", file=sys.stderr, flush=True)
        parts = {"alg": "none"}, {"sub": "worker", "iat": time.time() - 1, "exp": time.time() + 60}
        text = ".".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)
        return text + ".", int(1000 * time.time()) + 2000
"""


def test_msks_sign_in_gets_and_renews_its_tokens(app, secured, tmp_path):
    (tmp_path / "aws_msk_iam_sasl_signer.py").write_text(FAKE_SIGNER)
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])}
    settings = {"env": env, "bootstrap": secured[1], "kafka": [f"ssl.ca.location={secured[2] / 'ca.crt'}"]}
    prepare(app, "worker")
    assert "no credentials); give this process AWS" in app.start(msk_iam="us-east-1", **settings).error()
    worker = app.start(msk_iam="eu-west-1", **settings)
    app.await_totals({"shop": 100})
    signed = worker.log.count("signed")
    eventually(lambda: worker.log.count("signed") > signed + 7, "new tokens")
    worker.stop()


def test_wrong_credentials_and_an_unknown_certificate_give_clear_errors(app, secured):
    worker = start(app, secured, "nobody")
    assert "Authentication failed" in worker.error() and PASSWORD not in worker.log
    flags = ["--bootstrap", secured[1], "--app-id", app.id, "--kafka", "security.protocol=SSL"]
    assert "certificate" in clickmine("show", *flags, status=1).stderr
