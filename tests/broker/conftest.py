from contextlib import ExitStack

import pytest

from tests.broker.broker import broker
from tests.broker.forked import ForkingApp
from tests.broker.jars import Unavailable, jars
from tests.needs import lacking


@pytest.fixture(scope="session")
def bootstrap():
    try:
        with broker() as address:
            yield address
    except Unavailable as cause:
        lacking(f"no Docker engine runs, and {cause}")


@pytest.fixture(scope="session")
def kafka_jars():
    """For clusters of a test's own, and for Kafka's Java tools."""
    try:
        return jars()
    except Unavailable as cause:
        lacking(str(cause))


@pytest.fixture
def new_app(bootstrap):
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(ForkingApp(bootstrap, **settings))
