"""Kernels check no index. So the property and fuzz tests run again, compiled with checks."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_no_kernel_reads_outside_an_array():
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(ROOT / ".cache" / "checked-kernels")}
    command = [
        "nice",
        sys.executable,
        "-m",
        "pytest",
        "-x",
        "-q",
        "-n0",
        "--tb=short",
        "tests/mining",
        "tests/pipeline",
        "tests/test_packed.py",
    ]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | checked, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:]
