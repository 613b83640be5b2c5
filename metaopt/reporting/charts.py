"""A report's charts, as SVG images that need no scripts and no network."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from textwrap import fill
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullLocator

from metaopt.parameters import rounded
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
    "font.size": 11,
}
_SIZE = 4.7, 3.3  # inches: as narrow as a phone, so that its text is never scaled down much
_LEGEND_ROW = 0.27
_OWN, _LOSS = "#0b5cad", "#d55e00"
_RIVALS = ("#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777")
_LONGEST_LABEL = 36
_LONGEST_IN_TWO_COLUMNS = 18
_LONGEST_AS_SHAPES = 10_000  # characters of a solution
_WIDE_RANGE = 30  # a ratio beyond which a logarithmic axis shows more


def image(draw: Callable[[Figure, Findings], None], findings: Findings) -> str:
    """A data URL."""
    drawing = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts are used
        figure = Figure(figsize=_SIZE, layout="constrained")
        draw(figure, findings)
        figure.savefig(drawing, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}"


def _label(name: str) -> str:
    name = "".join(filter(str.isprintable, name))
    return name if len(name) <= _LONGEST_LABEL else f"…{name[-_LONGEST_LABEL:]}"


def _lead_label(findings: Findings) -> str:
    return fill(f"lead in {findings.validation.measure}", 24)


def _band(axes: Axes, x: Sequence[float], y: Sequence[Estimate], colour: str, **style: Any) -> Any:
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


def _legend(figure: Figure, lines: Sequence[Any], names: Sequence[str]) -> None:
    columns = 2 if max(map(len, names)) <= _LONGEST_IN_TWO_COLUMNS else 1
    figure.set_figheight(_SIZE[1] + _LEGEND_ROW * -(-len(names) // columns))
    figure.legend(lines, list(map(_label, names)), loc="outside lower center", ncols=columns)


def _quality_curves(figure: Figure, findings: Findings, curves: Sequence[Sequence[Any]]) -> Axes:
    """A point's first field is its place along the axis."""
    axes, lines = figure.subplots(), []
    for at, curve in enumerate(curves):
        colour, width = (_RIVALS[(at - 1) % len(_RIVALS)], 1.2) if at else (_OWN, 2.5)
        places, shown = [each[0] for each in curve], [each.shown for each in curve]
        lines.append(_band(axes, places, shown, colour, lw=width))
    axes.set_xscale("log")
    axes.xaxis.set_minor_locator(NullLocator())
    if findings.shows_successes:
        axes.set(ylim=(-0.02, 1.02), ylabel="share of runs solved")
        axes.yaxis.set_major_formatter("{x:.0%}")
    else:
        _shortfall_axis(axes, [each.shown.mean for curve in curves for each in curve])
    _legend(figure, lines, [name for name, _ in findings.named_curves])
    return axes


def quality_by_budget(figure: Figure, findings: Findings) -> None:
    axes = _quality_curves(figure, findings, findings.budget_curves)
    axes.axvline(findings.validation.budget, color="#555555", linestyle=":")
    axes.set_xticks([point.budget for point in findings.budget_curves[0]])
    axes.xaxis.set_major_formatter(lambda budget, _: EngFormatter(sep="")(rounded(budget)))
    axes.set_xlabel(f"budget ({findings.validation.cost})")


def quality_by_time(figure: Figure, findings: Findings) -> None:
    axes = _quality_curves(figure, findings, findings.time_curves)
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if high < 300 * low else (1,)))
    axes.xaxis.set_major_formatter(EngFormatter("s"))
    axes.set_xlabel("CPU time of a run")


def paired_differences(figure: Figure, findings: Findings) -> None:
    leads = findings.leads()
    figure.set_figheight(0.8 * _SIZE[1] * len(leads))
    for at, (name, lead) in enumerate(leads):
        axes = figure.add_subplot(len(leads), 1, at + 1)
        ordered = np.sort(lead)
        edges = np.arange(len(ordered) + 1)
        axes.stairs(np.maximum(ordered, 0), edges, fill=True, color=_OWN)
        axes.stairs(np.minimum(ordered, 0), edges, fill=True, color=_LOSS)
        axes.axhline(0, color="#555555", linewidth=0.8)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        counts = (int((np.sign(ordered) == sign).sum()) for sign in (1, 0, -1))
        title = "against {}:\n{} wins, {} ties, {} losses".format(_label(name), *counts)
        axes.set_title(title, fontsize="medium")
        axes.set(
            xlabel="test instances, sorted",
            ylabel=_lead_label(findings),
        )


def training_against_validation(figure: Figure, findings: Findings) -> None:
    assert findings.history
    axes = figure.subplots()
    steps, training, validation = zip(*findings.history.points, strict=True)
    lines = _band(axes, steps, training, _OWN), _band(axes, steps, validation, _LOSS)
    axes.axhline(0, color="#555555", linewidth=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel=findings.history.unit, ylabel=_lead_label(findings))
    _legend(figure, lines, ["training", "validation"])


def example_solution(figure: Figure, findings: Findings) -> None:
    assert findings.example
    figure.set_figheight(_SIZE[0])
    axes = figure.subplots()
    findings.example.draw(axes)
    for part in (*axes.lines, *axes.collections):  # as shapes, a large solution takes megabytes
        part.set_rasterized(len(findings.example.run.solution or "") > _LONGEST_AS_SHAPES)
