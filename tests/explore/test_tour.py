"""docs/exploring.md runs as it stands, and prints what it says."""

import re
import shlex

import pytest
from typer.testing import CliRunner

from clickmine import ClickmineError, write_example
from clickmine.cli.app import app
from clickmine.explore import example
from tests.docs import code, page


def test_the_tour(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for program, quoted in re.findall(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", page("exploring"), re.DOTALL):
        exec(program, names)
        printed = capsys.readouterr().out
        assert printed == (quoted or printed)
    findings = names["analysis"].snapshot().to_dict()["findings"]["patterns"]
    assert (["cart", "checkout"], {"device": "mobile"}) in [(row["items"], row["segment"]) for row in findings]

    commands = (shlex.split(line.partition(" > ")[0])[1:] for line in code("exploring", "sh").splitlines())
    mined, compared, around, lost = (
        CliRunner().invoke(app, command, catch_exceptions=False).stdout for command in commands
    )
    assert "Funnel to paid" in mined and "Findings: 2 of 2" in compared
    assert f"{names['error'].visits:,} visits" in around and len(lost.splitlines()) == 1 + len(names["lost"])


def test_the_example_overwrites_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(example, "_SESSIONS", 10)
    write_example(path := tmp_path / "shop.csv")
    write_example(path)
    path.write_text("mine")
    with pytest.raises(ClickmineError, match="name another file"):
        write_example(path)
    assert path.read_text() == "mine"


def test_the_example_of_a_miner():
    exec(code("asking", "python"), names := {})
    assert names["frame"]["pattern"].tolist() == ["cart checkout", "home cart"]
