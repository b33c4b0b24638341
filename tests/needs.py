"""Outside programs that some tests need."""

import os
import shutil

import pytest


def lacking(cause):
    """Skip loudly, or fail in CI, where nothing may go untested."""
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(cause, pytrace=False)
    pytest.skip(f"NOT TESTED: {cause}")


def program(*names):
    """Under the first of its names that is found."""
    return next(filter(None, map(shutil.which, names)), None) or lacking(f"{names[0]} is not installed")
