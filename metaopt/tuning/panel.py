"""Tuning the hand-designed operators that a result has to beat."""

from collections.abc import Sequence
from dataclasses import dataclass

from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.operator_file import TIERS, Operator
from metaopt.parameters import Values
from metaopt.tuning.tuner import adopt, first_tuning, refine

FINALISTS = 3  # of each tier


@dataclass(frozen=True)
class Panel:
    everyone: list[Candidate]
    finalists: list[Candidate]  # tuned further; within a tier, best first

    def retuned(self, race: Race, rounds: int, hints: Sequence[Values] = ()) -> "Panel":
        """Everyone tries the hints and the finalists' parameters; the best are tuned further."""
        hints = [*hints, *(candidate.values for candidate in self.finalists)]
        everyone = refine(race, self.everyone, 1, hints)
        # One unlucky race must not put an operator out, so each also enters with the hints.
        entrants = [adopt(race, each, hint) for hint in hints[:2] for each in everyone]
        finalists = _best_of_tiers(race, [*self.finalists, *everyone, *entrants])
        finalists = refine(race.with_effort(2), refine(race, finalists, rounds - 1), 1)
        tuned = {candidate.operator: candidate for candidate in everyone + finalists}
        return Panel(list(tuned.values()), _best_of_tiers(race, finalists))


def _best_of_tiers(race: Race, candidates: Sequence[Candidate]) -> list[Candidate]:
    """The best candidates of different operators."""
    tiers = [[each for each in candidates if each.operator.tier == tier] for tier in TIERS]
    finalists = []
    for standings in race.with_effort(2).run_groups(tiers, FINALISTS):
        firsts: dict[Operator, Candidate] = {}
        for candidate, _ in standings:
            firsts.setdefault(candidate.operator, candidate)
        finalists += list(firsts.values())[:FINALISTS]
    return finalists


def tune_panel(race: Race, operators: Sequence[Operator]) -> Panel:
    everyone = first_tuning(race, operators)
    return Panel(everyone, refine(race, _best_of_tiers(race, everyone), 2)).retuned(race, 3)
