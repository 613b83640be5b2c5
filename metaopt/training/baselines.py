"""The tuned hand-designed operators, as the start of a search and as its last hurdle."""

from collections.abc import Sequence
from dataclasses import replace

from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.problems.splits import Pool
from metaopt.training.champion import final_race
from metaopt.tuning.panel import tune_panel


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
        self.panel = self.panel.retuned(race.share(0.2), [challengers[0].values])
        return final_race(replace(race.share(0.8), pool=validation), challengers, self.finalists)
