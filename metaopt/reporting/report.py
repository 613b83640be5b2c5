"""One HTML page that works offline, and its tables."""

import platform
from collections.abc import Sequence
from dataclasses import astuple
from functools import partial
from importlib.metadata import version
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from metaopt.reporting import charts
from metaopt.reporting.findings import Findings
from metaopt.validation.results import Comparison, Validation

FORMAT = 1
_PACKAGES = ("metaopt-operators", "numba", "llvmlite", "numpy", "scipy", "optuna", "joblib")


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


def _lead(found: Comparison, validation: Validation) -> list[float]:
    """The 95% interval, signed so that positive favours the operator."""
    return sorted(validation.sign * end + 0 for end in found.interval)


def _verdict_row(panel: str, found: Comparison, validation: Validation) -> list[Any]:
    speedup, lead = found.speedup, _lead(found, validation)
    figures = [found.mean, found.baseline_mean, *lead, found.p_value, found.effect_size]
    ratios = [speedup.evaluations, speedup.time, speedup.limit, *(speedup.interval or [None] * 2)]
    return [panel, found.baseline, found.verdict, *figures, *ratios]


def _verdicts(validation: Validation) -> Table:
    header = ["panel", "baseline", "verdict", "mean", "baseline mean", "lead low"]
    header += ["lead high", "p", "effect size", "speed-up in evaluations"]
    header += ["speed-up in CPU time", "speed-up limit", "speed-up low", "speed-up high"]
    panels = {"all": validation, "general": validation.general, "evolution": validation.evolution}
    rows = [_verdict_row(panel, found, validation) for panel, found in panels.items() if found]
    return Table(header, rows)


def _operators(validation: Validation) -> Table:
    rows = [
        [
            *(each.name, each.tier, each.mean, each.gap, each.infeasible_runs or None),
            *(None if each.solved is None else 100 * each.solved, each.p_value),
            ", ".join(f"{name} = {_shown(value)}" for name, value in each.parameters.items()),
        ]
        for each in validation.entries
    ]
    header = ["operator", "kind", "mean", "gap %", "infeasible runs", "solved %", "p", "parameters"]
    return Table(header, rows)


def _by_instance(validation: Validation, columns: Sequence[tuple[str, list[float]]]) -> Table:
    names, values = [name for name, _ in columns], [values for _, values in columns]
    return Table(["instance", *names], list(zip(validation.instances, *values, strict=True)))


def _budgets(findings: Findings) -> Table:
    points = [(name, point) for name, curve in findings.named_curves for point in curve]
    if findings.shows_successes:
        rows = [[name, point.budget, *point.shown] for name, point in points]
        return Table(["operator", "budget", "share solved", "low", "high"], rows)
    rows = [[name, point.budget, point.mean, *point.shown] for name, point in points]
    return Table(["operator", "budget", "mean", "shortfall", "low", "high"], rows)


def _times(findings: Findings) -> Table:
    pairs = zip(findings.named_curves, findings.time_curves, strict=True)
    rows = [[name, point.seconds, *point.shown] for (name, _), curve in pairs for point in curve]
    shown = "share solved" if findings.shows_successes else "shortfall"
    return Table(["operator", "seconds", shown, "low", "high"], rows)


def tables(findings: Findings) -> dict[str, Table]:
    """By the names of their CSV files."""
    validation = findings.validation
    found = {
        "verdicts": _verdicts(validation),
        "operators": _operators(validation),
        "results": _by_instance(validation, [(one.name, one.values) for one in validation.entries]),
        "differences": _by_instance(validation, findings.leads()),
        "budgets": _budgets(findings),
        "times": _times(findings),
    }
    if history := findings.history:
        sides = ("training", "validation")
        header = [f"{side} {part}" for side in sides for part in ("lead", "low", "high")]
        rows = [[step, *training, *held_out] for step, training, held_out in history.points]
        found["history"] = Table([history.unit, *header], rows)
    if ablation := findings.ablation:
        parts = ablation.lines + ablation.parameters
        found["ablation"] = Table(["without", "loss", "standard error"], list(map(astuple, parts)))
    return found


def _shown(value: Any, digits: int = 4) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 10**digits else f"{value:,.{digits}g}"
    return "" if value is None else str(value)


def render(findings: Findings) -> str:
    loader = PackageLoader("metaopt.reporting", "templates")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pages.filters["shown"] = _shown
    return pages.get_template("report.html").render(
        **vars(findings),
        format=FORMAT,
        findings=findings,
        lead=partial(_lead, validation=findings.validation),
        tables=tables(findings),
        charts=charts,
        image=partial(charts.image, findings=findings),
        versions={"Python": platform.python_version()} | {one: version(one) for one in _PACKAGES},
    )
