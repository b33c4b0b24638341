"""The other ways to build the kernels. Each has a canary, which shows that it is in force."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests import canaries

ROOT = Path(__file__).parents[1]


def run_again(variables, *tests):
    command = ["nice", sys.executable, "-m", "pytest", "-x", "-q", "-n0", "--tb=short", *tests]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:]


@pytest.mark.skipif("NUMBA_BOUNDSCHECK" not in os.environ, reason="only `make test` checks every index")
def test_no_kernel_can_read_outside_an_array_in_this_run():
    canaries.test_an_index_past_the_end_raises()


def test_the_kernels_run_as_plain_python():
    """NumPy warns of a sum that overflows, where a kernel would have widened it."""
    run_again(
        {"NUMBA_DISABLE_JIT": "1"},
        "-Werror::RuntimeWarning",
        "tests/canaries.py::test_a_debugger_sees_into_a_kernel",
        "tests/mining/test_vectors.py",
        "tests/mining/test_encoder.py",
        "tests/mining/test_properties.py::test_every_snapshot_agrees_with_the_twin",
        "tests/ingest/test_files.py",
        "tests/pipeline/test_state.py::test_version_1_opens_whole",
    )
