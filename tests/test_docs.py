"""The docs name what the product has."""

import re

from prometheus_client import Counter
from prometheus_client.metrics import MetricWrapperBase

from clickmine.cli.options import PANELS
from clickmine.telemetry import metrics
from tests.docs import ROOT, page, table_under


def test_every_metric_is_listed_once():
    ours = {one for one in vars(metrics).values() if isinstance(one, MetricWrapperBase)}
    names = [one.describe()[0].name.removeprefix("clickmine_") + "_total" * isinstance(one, Counter) for one in ours]
    assert sorted(row[0] for row in table_under("operations", "Metrics")) == sorted(names)


def test_every_setting_is_listed_once():
    listed = [
        name
        for cell in re.findall(r"^\| (`[^|]*)\|", page("configuration"), re.M)
        for name in re.findall(r"`(\w+)`", cell)
    ]
    assert sorted(listed) == sorted(name for model in PANELS for name in model.model_fields)


def test_every_link_leads_somewhere():
    for file in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", file.read_text()):
            target = file.parent / path if path else file
            assert target.exists(), (file.name, path)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w-]", "", one.lower().replace(" ", "-")) for one in headings], (
                file.name,
                anchor,
            )
