"""Testing an operator against baselines on held-out instances."""

from collections.abc import Sequence
from dataclasses import fields
from functools import partial

import numpy as np

from metaopt.core.family import Instance
from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.native.blocks import Float64s
from metaopt.parameters import active
from metaopt.problems.splits import Trial, stream
from metaopt.solvers.interface import Outcomes, was_solved
from metaopt.validation import statistics
from metaopt.validation.curves import BUDGET_FACTORS, BudgetPoint, budget_curves, shortfalls
from metaopt.validation.results import (
    BETTER,
    NO_DIFFERENCE,
    WORSE,
    Comparison,
    Entry,
    Speedup,
    Validation,
)
from metaopt.validation.speedup import BudgetScan, least, point_of
from metaopt.validation.wording import summarise

_RUNS_PER_EFFORT = 100  # test runs of each operator, for each run of a race's first stage
_FEWEST_REPEATS = 3


class HeldOutTest:
    """`reserves` are baselines that lost on the training instances, but may win at other budgets.

    The race holds training instances only, and is used to retune baselines. `looks` counts
    the verdicts that this test set has given, with this one.
    """

    def __init__(
        self,
        race: Race,
        instances: Sequence[Instance],
        candidate: Candidate,
        baselines: Sequence[Candidate],
        reserves: Sequence[Candidate] = (),
        looks: int = 1,
    ) -> None:
        self._solver, self._looks = race.evaluator.solver, looks
        self._race, self.instances, self._reserves = race, instances, reserves
        self.candidate, self._baselines = candidate, list(baselines)
        wanted = round(_RUNS_PER_EFFORT * race.effort / len(instances))
        self._repeats = max(wanted, _FEWEST_REPEATS)
        self._streams = stream(race.seed, "test runs")
        self._speedups: dict[str | None, Speedup] = {}
        contestants = list(dict.fromkeys([candidate, *baselines]))
        self._outcomes = dict(zip(contestants, self._run(contestants, 1), strict=True))
        tests = [statistics.signed_rank_test(self._lead(each, "quality")) for each in baselines]
        corrected = statistics.holm([looks * test.p_value for test in tests])
        self._tests = {
            baseline: test._replace(p_value=p_value)
            for baseline, test, p_value in zip(baselines, tests, corrected, strict=True)
        }

    def _run(self, candidates: Sequence[Candidate], factor: float, once: bool = False) -> Outcomes:
        """Candidates by instances by repeats. Each candidate has streams of its own."""
        repeats = 1 if once else max(round(self._repeats / max(factor, 1) ** 0.75), 1)
        trials = [Trial(each, repeat) for each in self.instances for repeat in range(repeats)]
        seeds = self._streams.integers(1 << 62, size=len(candidates)).tolist()
        budget = self._race.budget.times(factor)
        outcomes = self._race.evaluator.score(candidates, trials, budget, seeds)
        return outcomes.reshape(len(candidates), len(self.instances), repeats)

    def _means(self, candidate: Candidate, field: str) -> Float64s:
        return np.asarray(self._outcomes[candidate][field].mean(axis=1))

    def _lead(self, baseline: Candidate, field: str) -> Float64s:
        return self._means(self.candidate, field) - self._means(baseline, field)

    def _verdict(self, baseline: Candidate) -> str:
        """A significant test counts only if the ranks and the means all point the same way."""
        p_value, effect = self._tests[baseline]
        direction = 1 if self.instances[0].maximise else -1
        leads = self._lead(baseline, "quality").mean(), self._lead(baseline, "value").mean()
        if p_value >= statistics.ALPHA or min(effect * leads[0], effect * direction * leads[1]) < 0:
            return NO_DIFFERENCE
        return BETTER if effect > 0 else WORSE

    def _strongest_first(self, panel: Sequence[Candidate]) -> list[Candidate]:
        return sorted(panel, key=lambda each: -self._means(each, "quality").mean())

    def _speedup(self, tier: str | None) -> Speedup:
        if tier not in self._speedups:
            panel, reserves = (
                [each for each in group if each.operator.tier == tier]
                for group in (self._strongest_first(self._baselines), self._reserves)
            )
            first = point_of(self._outcomes[panel[0]])
            scan = BudgetScan(self._race, panel, reserves, first, self._run_one)
            self._speedups[tier] = scan.speedup(point_of(self._outcomes[self.candidate]))
        return self._speedups[tier]

    def _compare(self, panel: list[Candidate]) -> Comparison:
        strongest = self._strongest_first(panel)[0]
        if self.candidate in panel and self._verdict(strongest) != WORSE:
            strongest, speedup = self.candidate, Speedup(1.0, 1.0)
        else:
            tiers = dict.fromkeys(each.operator.tier for each in panel)
            speedup = least([self._speedup(tier) for tier in tiers])
        rng = stream(self._race.seed, "bootstrap")
        verdict, tests = self._verdict(strongest), self._looks * len(self._tests)
        # Work only stands in for time, so a lead in work alone is no win.
        is_slower = verdict == BETTER and self._race.budget.cost == "work" and speedup.time < 1
        return Comparison(
            verdict=NO_DIFFERENCE if is_slower else verdict,
            is_slower=is_slower,
            baseline=strongest.operator.name,
            mean=float(self._means(self.candidate, "value").mean()),
            baseline_mean=float(self._means(strongest, "value").mean()),
            p_value=self._tests[strongest].p_value,
            effect_size=self._tests[strongest].effect_size,
            interval=statistics.mean_interval(self._lead(strongest, "value"), rng),
            speedup=speedup,
            test_instances=len(self.instances),
            enough_instances=len(self.instances) >= statistics.fewest_instances(tests),
        )

    def _run_one(self, candidate: Candidate, factor: float, once: bool) -> Outcomes:
        """A machine's speed drifts, so times are scaled by the operator's just before and after."""
        before = self._pace()
        outcomes: Outcomes = self._run([candidate], factor, once)[0]
        outcomes["seconds"] *= 2 / (before + self._pace())
        return outcomes

    def _pace(self) -> float:
        race, trials = self._race, [Trial(each, 0) for each in self.instances]
        now = race.evaluator.score([self.candidate], trials, race.budget, race.seed)["seconds"]
        return float(now.mean() / self._outcomes[self.candidate]["seconds"].mean())

    def _entry(self, name: str, values: Float64s, candidate: Candidate | None = None) -> Entry:
        optima = np.array([each.optimum or np.nan for each in self.instances], float)
        shortfall = (optima - values) * (100 if self.instances[0].maximise else -100)
        gap = None if np.isnan(optima).any() else float((shortfall / np.abs(optima)).mean())
        entry = partial(Entry, name, mean=float(values.mean()), gap=gap, values=values.tolist())
        if candidate is None:
            return entry("yardstick", {}, infeasible_runs=0, p_value=None, seconds=None)
        solved = was_solved(self._outcomes[candidate]).mean()
        return entry(
            candidate.operator.tier,
            active(self._race.space, candidate.values),
            infeasible_runs=int((~self._outcomes[candidate]["feasible"]).sum()),
            seconds=float(self._means(candidate, "seconds").mean()),
            p_value=None if candidate is self.candidate else self._tests[candidate].p_value,
            solved=float(solved) if self._solver.is_censored else None,
        )

    def _entries(self) -> list[Entry]:
        entries = [
            self._entry(each.operator.name, self._means(each, "value"), each)
            for each in self._outcomes
        ]
        yardsticks = {
            "greedy": [self._solver.greedy_value(one) for one in self.instances],
            "optimum": [instance.optimum for instance in self.instances],
        }
        known = {name: values for name, values in yardsticks.items() if None not in values}
        return entries + [self._entry(name, np.array(known[name], float)) for name in known]

    def budget_curves(self, size: int) -> list[list[BudgetPoint]]:
        """For the operator and each baseline, as they are. Call it after `conclude`."""
        contestants, values = list(self._outcomes), {}
        for factor in BUDGET_FACTORS:
            known = np.array(list(self._outcomes.values()))
            outcomes = known if factor == 1 else self._run(contestants, factor, once=True)
            found = was_solved(outcomes) if self._solver.is_censored else outcomes["value"]
            values[self._race.budget.times(factor).for_size(size)] = found.mean(axis=2)
        shown = values if self._solver.is_censored else shortfalls(values, self.instances)
        return budget_curves(values, shown, self._race.seed)

    def conclude(self, size: int, left_out: int = 0) -> Validation:
        overall = self._compare(self._baselines)
        general = [each for each in self._baselines if each.operator.tier != "expert"]
        is_part = 0 < len(general) < len(self._baselines)
        against_general = self._compare(general) if is_part else overall
        is_baseline = self.candidate in self._baselines
        cost = self._race.budget.cost
        return Validation(
            **{field.name: getattr(overall, field.name) for field in fields(Comparison)},
            general=against_general,
            summary=summarise(overall, against_general, cost, is_baseline, self._looks),
            entries=self._entries(),
            instances=[instance.name for instance in self.instances],
            runs_per_instance=self._repeats,
            budget=self._race.budget.for_size(size),
            cost=cost,
            measure=self._solver.measure(self._race.budget),
            looks=self._looks,
            maximised=self.instances[0].maximise,
            left_out=left_out,
        )
