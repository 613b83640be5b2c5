"""What a report is made from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from metaopt.explaining.ablation import Ablation
from metaopt.solvers.interface import Run
from metaopt.validation.curves import BudgetPoint, HistoryPoint
from metaopt.validation.results import Validation

REPORT_FILE = "report.html"


class History(NamedTuple):
    unit: str  # generation or trial
    points: list[HistoryPoint]


class Example(NamedTuple):
    """One run's solution, where the family can draw it."""

    run: Run
    draw: Callable[[Any], None]  # on Matplotlib's axes


@dataclass(frozen=True)
class Findings:
    problem_class: str
    command: str
    validation: Validation
    budget_curves: list[list[BudgetPoint]]  # for the validation's entries, less the yardsticks
    history: History | None
    listing: str
    pseudocode: str
    ablation: Ablation | None
    example: Example | None = None

    @property
    def named_curves(self) -> list[tuple[str, list[BudgetPoint]]]:
        names = (entry.name for entry in self.validation.entries)
        return list(zip(names, self.budget_curves, strict=False))

    @property
    def shows_successes(self) -> bool:
        """Where runs end at a solution, a mean says little at budgets that few runs solve in."""
        return self.validation.entries[0].solved is not None

    def leads(self) -> list[tuple[str, list[float]]]:
        """The operator's lead on each test instance over each strongest baseline, by its name."""
        validation, sign = self.validation, 1 if self.validation.maximised else -1
        own, *others = validation.entries
        values = {entry.name: entry.values for entry in (own, *reversed(others))}
        return [
            (name, [sign * (a - b) for a, b in zip(own.values, values[name], strict=True)])
            for name in dict.fromkeys([validation.baseline, validation.general.baseline])
        ]
