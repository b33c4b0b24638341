import subprocess
import sys

UNCOMPILED = """
import gc, numba
from clickmine.pipeline.warm_up import MiningSettings, warm_up
warm_up(MiningSettings.of(watch=["a"], max_patterns=None))
kernels = [one for one in gc.get_objects() if isinstance(one, numba.core.registry.CPUDispatcher)]
ours = [one for one in kernels if one.__module__.startswith("clickmine") and one._cache.cache_path]
print(len(ours) > 20, *(one.__name__ for one in ours if not one.signatures))
"""


def test_warming_up_leaves_no_kernel_to_compile_later():
    assert subprocess.check_output([sys.executable, "-c", UNCOMPILED], text=True).split() == ["True"]
