"""Runs as a folder that IOHanalyzer reads."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from metaopt.solvers.interface import Run

_FORMAT_OF = "0.3.18"  # the release of ioh whose layout this is


def write_log(folder: Path, runs: Sequence[Run], name: str, algorithm: str, maximise: bool) -> None:
    """Runs that found nothing feasible have no value to log, and are left out."""
    stem = "f1_" + re.sub(r"[^A-Za-z0-9]+", "", name)
    numbers = {name: at for at, name in enumerate(dict.fromkeys(run.instance for run in runs), 1)}
    by_size = defaultdict(list)
    for run in runs:
        if run.solution is not None:
            by_size[len(run.solution)].append(run)
    scenarios = []
    (folder / f"data_{stem}").mkdir(parents=True)
    for size, alike in sorted(by_size.items()):
        path = f"data_{stem}/IOHprofiler_f1_DIM{size}.dat"
        (folder / path).write_text("".join(map(_rows, alike)), encoding="utf-8")
        summaries = [_summary(run, numbers[run.instance]) for run in alike]
        scenarios.append({"dimension": size, "path": path, "runs": summaries})
    index = {
        "version": _FORMAT_OF,
        "suite": "metaopt",
        "function_id": 1,
        "function_name": name,
        "maximization": maximise,
        "algorithm": {"name": algorithm, "info": "metaopt"},
        "attributes": ["evaluations", "raw_y"],
        "scenarios": scenarios,
    }
    (folder / f"IOHprofiler_{stem}.json").write_text(json.dumps(index), encoding="utf-8")


def _rows(run: Run) -> str:
    points = dict(run.improvements) | {run.evaluations: run.best}
    return "evaluations raw_y\n" + "".join(f"{at} {value}\n" for at, value in points.items())


def _summary(run: Run, instance: int) -> dict[str, Any]:
    best = {"evals": run.found_at, "y": run.best, "x": list(map(int, run.solution or ""))}
    return {"instance": instance, "evals": run.evaluations, "best": best}
