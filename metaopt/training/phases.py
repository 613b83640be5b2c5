"""How a training or a tuning shares out its allowance, and its time if that is limited."""

import math
from dataclasses import dataclass, replace
from enum import Enum

from metaopt.experiments.race import Race
from metaopt.problems import tally


class Phase(Enum):
    """Each has a share of the allowance, and the share of the time at which it is cut short."""

    BASELINES = 0.1, 0.3
    STARTS = 0.08, 0.5
    GENERATION = 0.09, 0.77
    CHAMPION = 0.11, 0.86
    VERDICT = 0.17, 0.95
    REPORT = 0.02, 0.96


USUAL_GENERATIONS = 6
_LARGEST_GENERATION = 22.0  # nominal seconds; beyond that, more generations gain more
_SMALL_REPORT = 3.0  # nominal seconds, which are worth waiting for even after a brief search
_SEARCH_ENDS = 0.75
_SPARE_SECONDS = 2.0  # for drawing the report


# With few runs, which hand-designed operator and which parameters matter more than any search.
_FEW_RUNS = 3000
_FOR_FEW_RUNS = {
    Phase.BASELINES: (0.3, 0.4),
    Phase.STARTS: (0.12, 0.5),
    Phase.GENERATION: (0.06, 0.58),
    Phase.CHAMPION: (0.1, 0.68),
    Phase.VERDICT: (0.3, 0.95),
}
_SEARCH_OF_FEW_RUNS_ENDS = 0.5


@dataclass(frozen=True)
class Timetable:
    """Gives each phase its race. A limit on the time or on the calls can cut a phase short."""

    race: Race  # with the whole allowance
    limit: float | None  # on the time that passes

    @property
    def _has_few_runs(self) -> bool:
        return self.race.evaluator.solver.family.black_box and self.race.affordable < _FEW_RUNS

    def race_for(self, phase: Phase) -> Race:
        share, end = _FOR_FEW_RUNS.get(phase, phase.value) if self._has_few_runs else phase.value
        seconds = share * self.race.seconds
        if phase is Phase.GENERATION and seconds > _LARGEST_GENERATION:
            seconds = math.sqrt(seconds * _LARGEST_GENERATION)
        if phase is Phase.REPORT and self.spent() is None:
            seconds = max(seconds, _SMALL_REPORT)
        return replace(self.race, seconds=seconds, is_late=lambda: (self.spent() or 0) > end)

    def spent(self) -> float | None:
        """The share of whichever limit is nearest; None without any."""
        journal, count, shares = self.race.evaluator.journal, tally.current(), []
        if self.limit is not None and journal is not None:
            shares.append(journal.seconds() / max(self.limit - _SPARE_SECONDS, self.limit / 2))
        if count.limit < math.inf:
            shares.append(1 - count.left / count.limit)
        return max(shares, default=None)

    def left_to_search(self) -> float:
        end = _SEARCH_OF_FEW_RUNS_ENDS if self._has_few_runs else _SEARCH_ENDS
        return math.inf if (spent := self.spent()) is None else end - spent
