"""What a report is made from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from metaopt.explaining.ablation import Ablation
from metaopt.explaining.pseudocode import Pseudocode
from metaopt.solvers.interface import Run
from metaopt.validation.curves import BudgetPoint, Estimate, HistoryPoint, TimePoint
from metaopt.validation.results import Entry, Validation

REPORT_FILE = "report.html"


class History(NamedTuple):
    unit: str  # generation or trial
    points: list[HistoryPoint]


class Search(NamedTuple):
    """What was tried. The challenger is the best of that, if a baseline was returned instead."""

    steps: str
    runs: int
    challenger: Pseudocode | None
    lead: Estimate | None  # of the challenger over the operator, on the validation instances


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
    time_curves: list[list[TimePoint]]
    history: History | None
    search: Search | None
    listing: str
    pseudocode: Pseudocode
    meanings: dict[str, str]  # of the baselines and parameters, by name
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

    @property
    def is_baseline(self) -> bool:
        """The operator is itself the strongest baseline."""
        own, *others = self.validation.entries
        return own.name == self.validation.baseline and all(own.name != one.name for one in others)

    @property
    def runner_up(self) -> Entry | None:
        sign = self.validation.sign
        baselines = self.validation.entries[1 : len(self.budget_curves)]
        return max(baselines, key=lambda entry: sign * entry.mean, default=None)

    def leads(self) -> list[tuple[str, list[float]]]:
        """The operator's lead on each test instance over each strongest baseline but itself."""
        validation, sign = self.validation, self.validation.sign
        own, *others = validation.entries
        values = {entry.name: entry.values for entry in reversed(others)}
        first = self.runner_up.name if self.is_baseline and self.runner_up else validation.baseline
        return [
            (name, [sign * (a - b) for a, b in zip(own.values, values[name], strict=True)])
            for name in dict.fromkeys([first, validation.general.baseline])
            if name in values
        ]
