import os
import subprocess
import sys
from subprocess import PIPE

ONE_KERNEL = """
import functools
import numpy as np
from clickmine.mining.itemsets.bitmaps import shift_words
from clickmine.native.compiling import while_compiling

while_compiling(functools.cache(lambda: input("busy\\n")))
shift_words(np.ones((1, 2), np.int64), np.ones((1, 2), np.int64), 1)
print("loaded" if shift_words.stats.cache_hits else "compiled")
"""


def test_a_process_waits_for_a_kernel_that_another_compiles(tmp_path):
    env, both = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, []
    for _ in range(2):
        both.append(subprocess.Popen([sys.executable, "-c", ONE_KERNEL], stdin=PIPE, stdout=PIPE, text=True, env=env))
        assert both[-1].stdout.readline() == "busy\n"
    assert [one.communicate("\n")[0] for one in both] == ["compiled\n", "loaded\n"]
