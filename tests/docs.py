"""Reading the docs, so that tests can hold them to the product."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def table_under(name, heading):
    """Its rows, as lists of cells."""
    lines = re.search(rf"# {heading}\n.*?\n\|[-:|]+\|\n((?:\|[^\n]*\n)+)", page(name), re.DOTALL)[1].splitlines()
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]


def code(name, language):
    return re.search(rf"```{language}\n(.*?)```", page(name), re.DOTALL)[1]
