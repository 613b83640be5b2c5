"""Tuning the hand-designed operators that a result has to beat."""

from collections.abc import Sequence
from dataclasses import dataclass

from metaopt.evaluation import Candidate
from metaopt.operator_file import TIERS, Operator
from metaopt.parameters import Values
from metaopt.tuning.arena import Arena
from metaopt.tuning.tuner import first_tuning, ranked, refine

FINALISTS = 3  # of each tier


@dataclass(frozen=True)
class Panel:
    everyone: list[Candidate]
    finalists: list[Candidate]  # tuned further; within a tier, best first

    def retuned(self, arena: Arena, rounds: int, hints: Sequence[Values] = ()) -> "Panel":
        """Everyone tries the hints and the finalists' parameters; the best are tuned further."""
        hints = [*hints, *(candidate.values for candidate in self.finalists)]
        everyone = refine(arena, self.everyone, 1, hints)
        finalists = refine(arena, _best_of_tiers(arena, everyone), rounds)
        tuned = {candidate.operator: candidate for candidate in everyone + finalists}
        return Panel(list(tuned.values()), _best_of_tiers(arena, finalists))


def _best_of_tiers(arena: Arena, candidates: Sequence[Candidate]) -> list[Candidate]:
    tiers = ([each for each in candidates if each.operator.tier == tier] for tier in TIERS)
    return [best for tier in tiers for best in ranked(arena, tier, FINALISTS)]


def tune_panel(arena: Arena, operators: Sequence[Operator]) -> Panel:
    everyone = refine(arena, first_tuning(arena, operators), 1)
    return Panel(everyone, _best_of_tiers(arena, everyone)).retuned(arena, 4)
