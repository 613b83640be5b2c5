"""How a training or a tuning shares out its allowance, and its time if that is limited."""

import math
from dataclasses import dataclass, replace
from enum import Enum

from metaopt.experiments.race import Race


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


@dataclass(frozen=True)
class Timetable:
    race: Race  # with the whole allowance
    limit: float | None  # on the time that passes

    def race_for(self, phase: Phase) -> Race:
        share, end = phase.value
        seconds = share * self.race.seconds
        if phase is Phase.GENERATION and seconds > _LARGEST_GENERATION:
            seconds = math.sqrt(seconds * _LARGEST_GENERATION)
        if phase is Phase.REPORT and self.limit is None:
            seconds = max(seconds, _SMALL_REPORT)
        return replace(self.race, seconds=seconds, is_late=lambda: self.left_until(end) < 0)

    def left_until(self, share: float = _SEARCH_ENDS) -> float:
        journal = self.race.evaluator.journal
        if self.limit is None or journal is None:
            return math.inf
        return share * max(self.limit - _SPARE_SECONDS, self.limit / 2) - journal.seconds()
