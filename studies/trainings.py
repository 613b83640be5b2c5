"""How often training wins, and by how much, over several seeds.

    python studies/trainings.py DATA_FOLDER OUT_FOLDER [knapsack] [unaided] [defaults] [files]

DATA_FOLDER holds the public instances. Trainings run side by side, on one core each, and those
that OUT_FOLDER already holds are not run again.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from tabulate import tabulate

FAMILIES = ("multiknapsack", "setcover", "maxsat", "maxcut", "qubo", "nk")
UNAIDED = ["--set", "expert_start=false"]
COSTS = {cost: [*UNAIDED, "--cost", cost] for cost in ("work", "evaluations")}


def experiments(data):
    """For each part: a label, the arguments of `metaopt train`, and the number of seeds."""
    knapsacks = {"kplib": [data / "kplib", "--problem", "knapsack"], "knapsack": ["knapsack"]}
    files = {
        "mknapcb": [data / "mknapcb"],
        "scp": [data / "setcover"],
        "satlib": [data / "satlib"],
        "biqmac": [data / "biqmac_maxcut", "--problem", "maxcut"],
        "bqp": sorted((data / "qubo").glob("*.sparse")),
    }
    return {
        "knapsack": [
            (f"{name} {label}", [*given, *options], 10)
            for name, given in knapsacks.items()
            for label, options in (("defaults", []), ("unaided", UNAIDED))
        ],
        "unaided": [
            (f"{name} {cost}", [name, *COSTS[cost]], 3) for name in FAMILIES for cost in COSTS
        ],
        "defaults": [(f"{name} defaults", [name], 3) for name in FAMILIES],
        "files": [
            (f"{name} {cost}", [*files[name], *COSTS[cost]], 3) for name in files for cost in COSTS
        ],
    }


def train(folder, arguments, seed):
    record = folder.with_suffix(".json")
    if not record.exists():
        shutil.rmtree(folder, ignore_errors=True)
        options = ["--seed", seed, "--jobs", 1, "--out", folder, "--json"]
        command = [sys.executable, "-m", "metaopt", "train", *map(str, arguments + options)]
        began = time.monotonic()
        result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        record.write_text(json.dumps(result | {"wall": time.monotonic() - began}))
    return json.loads(record.read_text())


def summary(comparisons):
    verdicts = [each["verdict"] for each in comparisons]
    cells = ["/".join(str(verdicts.count(one)) for one in ("better", "no difference", "worse"))]
    for unit in ("evaluations", "time"):
        ratios = [each["speedup"][unit] for each in comparisons]
        cells.append(f"{median(ratios):.1f} ({min(ratios):.1f})")
    return cells


def main(data, out, parts):
    everything = experiments(data)
    chosen = [experiment for part in parts or everything for experiment in everything[part]]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        running = {label: [] for label, _, _ in chosen}
        for seed in range(max(seeds for _, _, seeds in chosen)):
            for label, arguments, seeds in chosen:
                if seed < seeds:
                    folder = out / f"{label} {seed}".replace(" ", "-")
                    running[label].append(pool.submit(train, folder, arguments, seed))
    rows = []
    for label, futures in running.items():
        results = [future.result() for future in futures]
        general, slowest = (
            [each["general"] for each in results],
            max(each["wall"] for each in results),
        )
        rows.append([label, *summary(general), *summary(results), round(slowest)])
    columns = ["better/same/worse", "evaluations", "CPU time"]
    header = ["class", *(f"general: {each}" for each in columns), *columns, "longest s"]
    print(tabulate(rows, header, "github"))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
