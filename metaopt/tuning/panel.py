"""Tuning hand-written programs: the baselines that a result has to beat, and starting points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.operator_file import TIERS, Operator
from metaopt.parameters import Values
from metaopt.problems.splits import first_of_each
from metaopt.tuning.numbers import tune_numbers
from metaopt.tuning.tuner import adopt, known_starts, perturb, random_start

FINALISTS = 3  # of each tier
_NEIGHBOURS = 16
_RANDOM_STARTS = 6
_FINALISTS_SHARES = (0.3, 0.15, 0.1)
_TIER_WEIGHTS = {"general": 1, "expert": 2}


@dataclass(frozen=True)
class Panel:
    everyone: list[Candidate]
    finalists: list[Candidate]  # tuned further; within a tier, best first

    def retuned(self, race: Race, hints: Sequence[Values]) -> "Panel":
        """Everyone tries the hinted parameters."""
        entrants = [adopt(race, each, hint) for hint in hints for each in self.everyone]
        ranked = [
            best_of_each(part.run([*_of(tier, self.finalists), *_of(tier, entrants)], FINALISTS))
            for tier, part in _by_tier(race, self.everyone)
        ]
        finalists = [each for tier in ranked for each in tier[:FINALISTS]]
        return Panel(best_of_each([*finalists, *self.everyone]), finalists)

    def with_finalist(self, tuned: Candidate) -> "Panel":
        """The panel with `tuned` in place of any other tuning of its operator."""
        return Panel(*(best_of_each([tuned, *each]) for each in (self.everyone, self.finalists)))


def _of(tier: str, candidates: Sequence[Candidate]) -> list[Candidate]:
    return [each for each in candidates if each.operator.tier == tier]


def _by_tier(race: Race, candidates: Sequence[Candidate]) -> list[tuple[str, Race]]:
    weights = {tier: _TIER_WEIGHTS[tier] for tier in TIERS if _of(tier, candidates)}
    return [(tier, race.share(weight / sum(weights.values()))) for tier, weight in weights.items()]


def best_of_each(ranked: Sequence[Candidate]) -> list[Candidate]:
    """The first candidate of each operator."""
    return first_of_each(ranked, lambda candidate: candidate.operator)


def refine(race: Race, candidate: Candidate, *others: Candidate) -> Candidate:
    """Race its neighbours, which may differ in choices; then tune the winner's numbers.

    Both steps may use short runs, so at the end the starts get another chance in whole ones.
    """
    near = [perturb(race, candidate) for _ in range(race.share(0.3).afford(_NEIGHBOURS))]
    chosen = race.share(0.3).run([candidate, *others, *near])[0]
    tuned = tune_numbers(race.share(0.45), chosen)
    return replace(race.share(0.25), may_shorten=False).run([candidate, *others, chosen, tuned])[0]


def best_tuned(race: Race, starts: Sequence[Sequence[Candidate]]) -> list[Candidate]:
    """Each program's best candidate, best first, from a list of starts for each.

    The allowance decides how far down the lists it gets.
    """
    entrants = [each for row in zip_longest(*starts) for each in row if each]
    first = race.share(0.35)
    count = max(min(len(entrants), 4 * first.afford(len(entrants))), len(starts))
    ranked = best_of_each(first.run(entrants[:count], 2 * FINALISTS))
    shares = zip(ranked, _FINALISTS_SHARES, strict=False)
    given = {own[0].operator: own[0] for own in starts}
    finalists = [refine(race.share(share), one, given[one.operator]) for one, share in shares]
    return race.share(0.1).run(finalists, FINALISTS) + ranked[FINALISTS:]


def tune_panel(race: Race, operators: Sequence[Operator]) -> Panel:
    starts = [known_starts(race, operator) for operator in operators]
    for own in starts:
        own += [random_start(race, own[0]) for _ in range(_RANDOM_STARTS)]
    ranked = [
        best_tuned(part, [own for own in starts if own[0].operator.tier == tier])
        for tier, part in _by_tier(race, [own[0] for own in starts])
    ]
    return Panel(sum(ranked, []), [each for tier in ranked for each in tier[:FINALISTS]])  # noqa: RUF017
