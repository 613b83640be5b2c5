"""A report's charts, as SVG images that need no scripts and no network."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from metaopt.reporting.findings import Findings
from metaopt.validation.curves import Estimate

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "metaopt",
    "text.parse_math": False,  # names are text, whatever they hold
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
}
_OWN, _LOSS = "#0b5cad", "#d55e00"
_RIVALS = ("#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777")
_LONGEST_LABEL = 36
_LONGEST_AS_SHAPES = 10_000  # characters of a solution
_WIDE_RANGE = 30  # a ratio beyond which a logarithmic axis shows more


def image(draw: Callable[[Figure, Findings], None], findings: Findings) -> str:
    """A data URL."""
    drawing = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts are used
        figure = Figure(figsize=(9, 3.4), layout="constrained")
        draw(figure, findings)
        figure.savefig(drawing, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}"


def _label(name: str) -> str:
    name = "".join(filter(str.isprintable, name))
    return name if len(name) <= _LONGEST_LABEL else f"…{name[-_LONGEST_LABEL:]}"


def _band(axes: Axes, x: Sequence[int], y: Sequence[Estimate], colour: str, **style: Any) -> Any:
    means, lows, highs = zip(*y, strict=True)
    axes.fill_between(x, lows, highs, color=colour, alpha=0.15, linewidth=0)
    return axes.plot(x, means, color=colour, marker="o", markersize=3, **style)[0]


def _shortfall_axis(axes: Axes, means: Sequence[float]) -> None:
    positive = [mean for mean in means if mean > 0]
    if positive and max(positive) > _WIDE_RANGE * min(positive):
        axes.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(min(positive))), linscale=0.4)
        axes.yaxis.set_major_formatter("{x:,g}")
    axes.set_ylim(bottom=0)
    axes.set_ylabel("shortfall (lower is better)")


def quality_by_budget(figure: Figure, findings: Findings) -> None:
    axes, validation, lines = figure.subplots(), findings.validation, []
    budgets = [point.budget for point in findings.budget_curves[0]]
    for at, curve in enumerate(findings.budget_curves):
        colour, width = (_RIVALS[(at - 1) % len(_RIVALS)], 1.2) if at else (_OWN, 2.5)
        lines.append(_band(axes, budgets, [each.shown for each in curve], colour, lw=width))
    axes.axvline(validation.budget, color="#555555", linestyle=":")
    axes.set_xscale("log")
    axes.set_xticks(budgets, [f"{budget:,}" for budget in budgets])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel(f"budget ({validation.cost})")
    if findings.shows_successes:
        axes.set(ylim=(-0.02, 1.02), ylabel="share of runs solved")
        axes.yaxis.set_major_formatter("{x:.0%}")
    else:
        _shortfall_axis(axes, [each.shown.mean for one in findings.budget_curves for each in one])
    names = [_label(name) for name, _ in findings.named_curves]
    figure.legend(lines, names, loc="outside right center")


def paired_differences(figure: Figure, findings: Findings) -> None:
    leads = findings.leads()
    for axes, (name, lead) in zip(figure.subplots(1, len(leads), squeeze=False)[0], leads):  # noqa: B905
        ordered = np.sort(lead)
        edges = np.arange(len(ordered) + 1)
        axes.stairs(np.maximum(ordered, 0), edges, fill=True, color=_OWN)
        axes.stairs(np.minimum(ordered, 0), edges, fill=True, color=_LOSS)
        axes.axhline(0, color="#555555", linewidth=0.8)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        counts = (int((np.sign(ordered) == sign).sum()) for sign in (1, 0, -1))
        title = "against {}: {} wins, {} ties, {} losses".format(_label(name), *counts)
        axes.set_title(title, fontsize="medium")
        axes.set(xlabel="test instances, sorted", ylabel=f"lead in\n{findings.validation.measure}")


def training_against_validation(figure: Figure, findings: Findings) -> None:
    assert findings.history
    axes = figure.subplots()
    steps, training, validation = zip(*findings.history.points, strict=True)
    _band(axes, steps, training, _OWN, label="training")
    _band(axes, steps, validation, _LOSS, label="validation")
    axes.axhline(0, color="#555555", linewidth=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel=findings.history.unit, ylabel=f"lead in\n{findings.validation.measure}")
    figure.legend(loc="outside right center")


def example_solution(figure: Figure, findings: Findings) -> None:
    assert findings.example
    figure.set_figheight(5)
    axes = figure.subplots()
    findings.example.draw(axes)
    for part in (*axes.lines, *axes.collections):  # as shapes, a large solution takes megabytes
        part.set_rasterized(len(findings.example.run.solution or "") > _LONGEST_AS_SHAPES)
