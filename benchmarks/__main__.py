"""make bench, and make papers"""

import argparse
from pathlib import Path

from benchmarks import (
    files,
    findings,
    formats,
    hostile,
    nsp_ds,
    quiet_keys,
    restores,
    snapshots,
    state,
    tdmcs,
    worker,
    workers,
)
from benchmarks.data import Data
from benchmarks.report import machine
from clickmine.model.mining_settings import MiningSettings
from clickmine.pipeline.warm_up import warm_up

PARTS = {
    "peers": snapshots.against_peers,
    "scaling": snapshots.scaling,
    "findings": findings.stories_noise_and_cost,
    "hostile": hostile.whole_windows,
    "worker": worker.end_to_end,
    "settings": worker.other_settings,
    "latency": worker.latency,
    "workers": workers.together,
    "formats": formats.through_the_worker,
    "files": files.against_duckdb,
    "state": state.memory_and_restore,
    "restores": restores.peaks,
    "quiet": quiet_keys.on_the_wire,
    "tdmcs": tdmcs.experiments,
    "nsp-ds": nsp_ds.experiments,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("parts", nargs="+", choices=PARTS)
parser.add_argument("--data", type=Path, help="folder of the public data sets; generated ones stand in without it")
parser.add_argument("--charts", type=Path, default=Path("build/charts"), help="folder for the charts")
arguments = parser.parse_args()
if arguments.data and not arguments.data.is_dir():
    parser.error(f"there is no folder {arguments.data}")
print(f"Measured on {machine()}.")
warm_up(MiningSettings.of(watch=["a"]))
data = Data(arguments.data)
for part in arguments.parts:
    PARTS[part](data, arguments.charts)
