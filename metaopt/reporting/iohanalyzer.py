"""Runs as a folder that IOHanalyzer reads."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from metaopt.core.family import SuiteEntry
from metaopt.files import write_new
from metaopt.problems.classes import ProblemClass
from metaopt.solvers.interface import Run

_FORMAT_OF = "0.3.18"  # the release of ioh whose layout this is


def write_log(folder: Path, runs: Sequence[Run], problems: ProblemClass, algorithm: str) -> None:
    """Runs that found nothing feasible have no value to log, and are left out."""
    runs, own = [run for run in runs if run.solution], SuiteEntry("metaopt", 1, problems.name, 0, 0)
    entries: dict[str, SuiteEntry] = {}
    by_size = defaultdict(list)
    for run in runs:
        identify, solution = problems.family.suite_entry, run.solution or ""
        entry = (
            identify(run.instance, solution)
            if identify
            else own._replace(instance=len(entries) + 1)
        )
        entries.setdefault(run.instance, entry)
        by_size[len(_numbers(solution))].append(run)
    suite, function, name, *_ = next(iter(entries.values()), own)
    stem, scenarios = f"f{function}_" + re.sub(r"[^A-Za-z0-9]+", "", name), []
    (folder / f"data_{stem}").mkdir(parents=True)
    for size, alike in sorted(by_size.items()):
        path = f"data_{stem}/IOHprofiler_f{function}_DIM{size}.dat"
        write_new(folder / path, "".join(map(_rows, alike)))
        summaries = [_summary(run, entries[run.instance].instance) for run in alike]
        scenarios.append({"dimension": size, "path": path, "runs": summaries})
    index = {
        "version": _FORMAT_OF,
        "suite": suite,
        "function_id": function,
        "function_name": name,
        "maximization": problems.examples()[0].maximise,
        "algorithm": {"name": algorithm, "info": "metaopt"},
        "attributes": ["evaluations", "raw_y"],
        "scenarios": scenarios,
    }
    write_new(folder / f"IOHprofiler_{stem}.json", json.dumps(index))


def _numbers(solution: str) -> list[int]:
    """A bit string has no spaces. Other solutions have one between their numbers."""
    return list(map(int, solution.split() if " " in solution else solution))


def _rows(run: Run) -> str:
    points = dict(run.improvements) | {run.evaluations: run.best}
    return "evaluations raw_y\n" + "".join(f"{at} {value}\n" for at, value in points.items())


def _summary(run: Run, instance: int) -> dict[str, Any]:
    best = {"evals": run.found_at, "y": run.best, "x": _numbers(run.solution or "")}
    return {"instance": instance, "evals": run.evaluations, "best": best}
