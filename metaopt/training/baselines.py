"""The tuned hand-designed operators, as the start of a search and as its last hurdle."""

from collections.abc import Sequence
from dataclasses import replace

from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.problems.splits import Pool
from metaopt.training.champion import final_race
from metaopt.tuning.panel import tune_panel


def _as_tuning_of(known: Candidate, evolved: Candidate) -> Candidate | None:
    """The hand-designed operator with other constants, if the evolved one is no more than that."""
    own, names = known.operator.program, {each.name for each in known.operator.constants}
    if not evolved.is_evolved or [one.definition for one in own] != [
        one.definition for one in evolved.program
    ]:
        return None
    pairs = (
        zip(one.operands, other.operands, strict=True)
        for one, other in zip(own, evolved.program, strict=True)
    )
    constants = {name: value for pair in pairs for name, value in pair if name in names}
    twin = known.with_values({**evolved.values, **constants})
    return twin if twin.program == evolved.program else None


class Baselines:
    def __init__(self, race: Race, expert: bool) -> None:
        self.expert, self.panel = expert, tune_panel(race, race.evaluator.solver.panel())

    def allowed(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Those that a search may start from and fall back on."""
        return [each for each in candidates if self.expert or each.operator.tier != "expert"]

    @property
    def finalists(self) -> list[Candidate]:
        return self.allowed(self.panel.finalists)

    def champion(self, race: Race, challengers: Sequence[Candidate], validation: Pool) -> Candidate:
        """The best challenger, or the strongest baseline if none beats it."""
        # The baselines get to try whatever parameters the search has found.
        twins = [_as_tuning_of(each, challengers[0]) for each in self.panel.everyone]
        self.panel = self.panel.retuned(race.share(0.2), [challengers[0].values])
        if twin := next(filter(None, twins), None):
            self.panel = self.panel.with_finalist(twin)
            challengers = [twin, *challengers[1:]]
        return final_race(replace(race.share(0.8), pool=validation), challengers, self.finalists)
