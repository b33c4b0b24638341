"""How far a worker reads ahead of its mining."""

import pytest

from clickmine.pipeline.gauges import backlog
from tests.pipeline.driver import Driver


@pytest.mark.parametrize(("items", "is_flooded"), [(3, False), (1000, True)])
def test_clicks_on_one_off_items_fill_it_sooner(monkeypatch, items, is_flooded):
    monkeypatch.setattr(backlog, "MOST_WAITING_CLICKS", 20_000)
    driver, measured = Driver(step=10), backlog.Backlog()
    driver.turns = tuple
    driver.send_sessions([[f"page-{number % items}"] for number in range(1000)])
    measured.measure({0: driver.task.state})
    assert (measured.clicks(0), measured.is_flooded(0, False)) == (1000, is_flooded)
