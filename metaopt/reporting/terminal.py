"""Results as text."""

from collections.abc import Iterable, Sequence
from textwrap import fill, indent
from typing import TYPE_CHECKING

from metaopt.reporting.synthesis import show_answers as show_answers

if TYPE_CHECKING:  # so that `list` does not wait for Numba
    from metaopt.commands.contents import Contents
    from metaopt.commands.dashboard import Dashboard
    from metaopt.commands.designing import Design
    from metaopt.commands.explain import Explanation
    from metaopt.commands.export import Export
    from metaopt.commands.solutions import Solutions
    from metaopt.commands.tune import Tuning
    from metaopt.validation.results import Validation

_WIDTH = 100


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    from tabulate import tabulate

    return tabulate(list(rows), header, disable_numparse=True)


def _figure(value: float | None, style: str = ".7g") -> str:
    return "" if value is None else format(value, style)


def show_contents(contents: "Contents") -> str:
    classes = _table(["class", ""], contents.classes.items())
    return f"{classes}\n\n{_table(['operator', ''], contents.operators.items())}"


def show_solutions(solutions: "Solutions") -> str:
    rows = (
        (run.instance, "none feasible" if run.best is None else run.best, run.evaluations)
        for run in solutions.runs
    )
    # Solutions can be far wider than a table.
    lines = ["instance\tbest\tevaluations\tsolution"]
    for row, run in zip(rows, solutions.runs, strict=True):
        lines.append("\t".join([*map(str, row), run.solution or ""]))
    summary = f"Mean best {_figure(solutions.mean_best) or 'unknown'} over {len(lines) - 1:,} runs"
    summary += f" of {solutions.operator} on {solutions.problem}"
    if solutions.successes:
        summary += f"; {solutions.successes:,} reached the optimum (effort {solutions.effort:,})"
    return "\n".join([*lines, f"{summary}.", *solutions.remarks])


def show_validation(validation: "Validation") -> str:
    entries = validation.entries
    columns = {
        "operator": [entry.name for entry in entries],
        "kind": [entry.tier or "" for entry in entries],
        f"mean {validation.measure} ({'max' if validation.maximised else 'min'})": [
            _figure(entry.mean) for entry in entries
        ],
        "gap %": [_figure(entry.gap, ".3f") for entry in entries],
        "infeasible runs": [str(entry.infeasible_runs or "") for entry in entries],
        "solved": [_figure(entry.solved, ".0%") for entry in entries],
        "p": [_figure(entry.p_value, ".2g") for entry in entries],
    }
    shown = {title: cells for title, cells in columns.items() if any(cells)}
    lines = [
        _table(list(shown), zip(*shown.values(), strict=True)),
        "",
        f"Budget {validation.budget:,} ({validation.cost}), {validation.runs_per_instance} runs on "
        "each test instance.",
    ]
    if validation.left_out:
        lines.append(f"Left out {validation.left_out} instances that were used in training.")
    if (report := getattr(validation, "report", None)) and report.exists():
        lines.append(f"The report is {report}.")
    return "\n".join([*lines, validation.summary])


def show_training(training: "Design") -> str:
    saved = f"Saved as {training.operator}. To repeat: {training.command}"
    saved += f"\nIt took {training.evaluations:,} evaluations." if training.evaluations else ""
    return f"{training.listing}\n{saved}\n\n{show_validation(training)}"


def show_tuning(tuning: "Tuning") -> str:
    best = ", ".join(
        f"{name} = {_figure(value, '.4g') if isinstance(value, float) else value}"
        for name, value in tuning.best_parameters.items()
    )
    trials = f"Of {tuning.trials:,} trials, {tuning.pruned:,} were pruned."
    quality = (
        "" if tuning.best_quality is None else f", with a quality of {tuning.best_quality:.6g}"
    )
    trials += f" The best was trial {tuning.best_trial}{quality}"
    return f"{trials}: {best}.\n\n{show_training(tuning)}"


def show_dashboard(dashboard: "Dashboard") -> str:
    return f"Serving {dashboard.url} until Ctrl-C."


def show_export(export: "Export") -> str:
    return f"Saved as {export.path}." if export.path else export.source.rstrip()


def show_explanation(explanation: "Explanation") -> str:
    settings = ", ".join(f"{name} = {value}" for name, value in explanation.parameters.items())
    meanings = (
        fill(f"{call}: {meaning}", _WIDTH, subsequent_indent="    ")
        for call, meaning in explanation.definitions.items()
    )
    parts = [indent(explanation.pseudocode, "    "), "\n".join(meanings), f"With {settings}."]
    for section in explanation.profile.sections(explanation.problem_class):
        parts += [section] if isinstance(section, str) else [_table(*section)] * bool(section[1])
    if ablation := explanation.ablation:
        losses = (
            [each.part, f"{each.loss:.4g}", f"{each.standard_error:.2g}"]
            for each in ablation.lines + ablation.parameters
        )
        parts.append(f"Its mean over {ablation.runs} runs is {ablation.mean:.7g}.")
        parts.append(_table(["without", "loss", "standard error"], losses))
    return "\n\n".join(filter(None, parts))
