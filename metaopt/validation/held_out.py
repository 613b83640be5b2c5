"""Testing an operator against baselines on held-out instances."""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial
from itertools import compress

import numpy as np

from metaopt.core import prices
from metaopt.core.family import Instance
from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.experiments.ranking import is_clear
from metaopt.native.blocks import Float64s
from metaopt.parameters import active
from metaopt.problems import tally
from metaopt.problems.splits import Trial, stream
from metaopt.solvers.interface import Outcomes
from metaopt.validation import statistics
from metaopt.validation.curves import (
    BUDGET_FACTORS,
    BudgetPoint,
    TimePoint,
    budget_curves,
    estimate,
    shortfalls,
)
from metaopt.validation.results import (
    AHEAD,
    BEHIND,
    BETTER,
    LEVEL,
    NO_DIFFERENCE,
    WORSE,
    Comparison,
    Entry,
    Speedup,
    Validation,
)
from metaopt.validation.speedup import least, scan_budgets, to_a_solution
from metaopt.validation.wording import summarise

_TESTING, _SCANNING, _LENGTHENING = 0.3, 0.4, 0.15  # shares of the allowance
_TESTING_CALLS = 0.6  # of those that are left, if they are limited
_MOST_RUNS = 1600  # of each operator
_LONGER_RUNS, _FEWEST_LONGER = (10, 100), 6
_PACED_INSTANCES = 8
_FAR_BEHIND, _FAR_BEHIND_SHARE = 4, 0.25  # standard errors; and of the runs that the others make


class HeldOutTest:
    """`reserves` are baselines that lost on the training instances, but may win at other budgets.

    The race holds training instances only, and is used to retune baselines. `looks` counts
    the verdicts that this test set has given, with this one. `founder` is the hand-written program
    that the operator was evolved from.
    """

    def __init__(
        self,
        race: Race,
        instances: Sequence[Instance],
        candidate: Candidate,
        baselines: Sequence[Candidate],
        reserves: Sequence[Candidate] = (),
        looks: int = 1,
        founder: Candidate | None = None,
    ) -> None:
        self._solver, self._looks, self._founder = race.evaluator.solver, looks, founder
        self._race, self.instances, self._reserves = race, instances, reserves
        self.candidate, self._baselines = candidate, list(baselines)
        self._streams = stream(race.seed, "test runs")
        self._by_factor: dict[float, dict[Candidate, Outcomes]] = {}  # of the budget
        self._speedups: dict[tuple[Candidate, ...], Speedup] = {}
        self._shown = list(dict.fromkeys([candidate, *baselines]))
        self._outcomes = self._test(list(dict.fromkeys([*self._shown, founder or candidate])))
        self._repeats = self._outcomes[candidate].shape[1]
        self._tests = self._corrected(baselines)

    def _test(self, contestants: list[Candidate]) -> dict[Candidate, Outcomes]:
        """The first runs show what a run costs, and which contests are close."""
        first, race = self._run(contestants, 1, 1), self._race
        merits = list(map(self._merits, first))
        shares = np.where(
            [is_clear(merits[0] - each, _FAR_BEHIND) for each in merits], _FAR_BEHIND_SHARE, 1
        )
        afforded = _TESTING * race.seconds / (shares @ [race.spent_on(each.T) for each in first])
        spare = _TESTING_CALLS * tally.current().left / race.run_calls
        afforded = min(afforded, 1 + spare / (shares.sum() * len(self.instances)))
        counts = (shares * min(afforded, _MOST_RUNS / len(self.instances))).astype(int) - 1
        found = dict(zip(contestants, first, strict=True))
        for count in np.unique(counts[counts > 0]).tolist():
            group = list(compress(contestants, counts == count))
            for each, more in zip(group, self._run(group, 1, count), strict=True):
                found[each] = np.hstack([found[each], more])
        return found

    def _corrected(self, rivals: Sequence[Candidate]) -> dict[Candidate, statistics.PairedTest]:
        tests = [statistics.signed_rank_test(self._lead(each)) for each in rivals]
        corrected = statistics.holm([self._looks * test.p_value for test in tests])
        triples = zip(rivals, tests, corrected, strict=True)
        return {rival: test._replace(p_value=p_value) for rival, test, p_value in triples}

    def _run(
        self, candidates: Sequence[Candidate], factor: float, repeats: int, count: int | None = None
    ) -> Outcomes:
        """Candidates by instances by repeats. Each candidate has streams of its own."""
        instances = self.instances[:count]
        trials = [Trial(each, repeat) for each in instances for repeat in range(repeats)]
        seeds = self._streams.integers(1 << 62, size=len(candidates)).tolist()
        budget = self._race.budget.times(factor)
        outcomes = self._race.evaluator.score(candidates, trials, budget, seeds)
        if self._race.run_seconds >= prices.RUN_WITH_FEATURES:
            outcomes["seconds"] += outcomes["feature_seconds"]
        return outcomes.reshape(len(candidates), len(instances), repeats)

    def _merits(self, outcomes: Outcomes) -> Float64s:
        """For each instance. Solving it e times sooner is worth one unit of the objective."""
        merits = outcomes["quality"].mean(axis=1)
        if self._solver.is_censored:  # their quality has the time in it
            return np.asarray(merits)
        saved = -np.log(np.where(outcomes["solved"], outcomes["found"], 1).clip(1e-6, 1))
        magnitudes = [each.magnitude for each in self.instances[: len(merits)]]
        return np.asarray(merits + saved.mean(axis=1) / magnitudes)

    def _means(self, candidate: Candidate, field: str) -> Float64s:
        return np.asarray(self._outcomes[candidate][field].mean(axis=1))

    def _lead(self, baseline: Candidate) -> Float64s:
        return self._merits(self._outcomes[self.candidate]) - self._merits(self._outcomes[baseline])

    def _value_lead(self, baseline: Candidate) -> Float64s:
        return self._means(self.candidate, "value") - self._means(baseline, "value")

    def _verdict(self, baseline: Candidate, test: statistics.PairedTest) -> str:
        """A significant test counts only if the ranks and the means all point the same way."""
        direction = self.instances[0].sign
        leads = [self._lead(baseline).mean(), direction * self._value_lead(baseline).mean()]
        leads = leads[:1] if self._ends_at_solutions else leads
        if test.p_value >= statistics.ALPHA or min(test.effect_size * lead for lead in leads) < 0:
            return NO_DIFFERENCE
        return BETTER if test.effect_size > 0 else WORSE

    @property
    def _ends_at_solutions(self) -> bool:
        """Whether most runs reach an optimum, so that what matters is how soon."""
        is_usual = self._outcomes[self.candidate]["solved"].mean() >= 0.5
        return bool(is_usual and not self._solver.is_censored)

    def _strongest_first(self, panel: Sequence[Candidate]) -> list[Candidate]:
        return sorted(panel, key=lambda each: self._lead(each).mean())

    def _speedup(self, panel: Sequence[Candidate]) -> Speedup:
        """Against baselines of one tier, the strongest first."""
        race, own, first = self._race, self._outcomes[self.candidate], self._outcomes[panel[0]]
        if self._ends_at_solutions:
            return to_a_solution(own, first, race.budget.cost, race.seed)
        tier = panel[0].operator.tier
        reserves = [each for each in self._reserves if tier and each.operator.tier == tier]
        reserves = reserves or [each for each in panel if each is self._founder]
        key = tuple(panel[:1] if reserves else panel)
        if key not in self._speedups:
            # The general operators are the likeliest to be far behind, and to use it all.
            part = race.share(_SCANNING * (1 if tier == "general" else 0.5))
            self._speedups[key] = scan_budgets(part, panel, reserves, first, own, self._run_one)
        return self._speedups[key]

    def _compare(self, tests: dict[Candidate, statistics.PairedTest], family: int) -> Comparison:
        """`family` counts the tests that the p-values were corrected for."""
        panel, cost = self._strongest_first(list(tests)), self._race.budget.cost
        strongest = panel[0]
        if self.candidate in panel and self._verdict(strongest, tests[strongest]) != WORSE:
            strongest, speedup = self.candidate, Speedup(1.0, 1.0, None, (1.0, 1.0))
        else:
            tiers = dict.fromkeys(each.operator.tier for each in panel)
            groups = ([each for each in panel if each.operator.tier == tier] for tier in tiers)
            speedup = least(list(map(self._speedup, groups)), cost)
        rng, test = stream(self._race.seed, "bootstrap"), tests[strongest]
        verdict = self._verdict(strongest, test)
        # Work only stands in for time, so a lead in work alone is no win.
        is_slower = verdict == BETTER and cost == "work" and speedup.time < 1
        return Comparison(
            verdict=NO_DIFFERENCE if is_slower else verdict,
            is_slower=is_slower,
            baseline=strongest.operator.name,
            mean=float(self._means(self.candidate, "value").mean()),
            baseline_mean=float(self._means(strongest, "value").mean()),
            p_value=test.p_value,
            effect_size=test.effect_size,
            interval=statistics.mean_interval(self._value_lead(strongest), rng),
            speedup=speedup,
            test_instances=len(self.instances),
            enough_instances=len(self.instances)
            >= statistics.fewest_instances(self._looks * family),
        )

    def _run_one(self, candidate: Candidate, factor: float) -> Outcomes:
        """A machine's speed drifts, so times are scaled by the operator's just before and after."""
        before, repeats = self._pace(), max(round(self._repeats / max(factor, 1)), 1)
        outcomes: Outcomes = self._run([candidate], factor, repeats)[0]
        outcomes["seconds"] *= 2 / (before + self._pace())
        return outcomes

    def _pace(self) -> float:
        if self._race.call_price:  # calls are too dear to spend on this
            return 1.0
        now = self._run([self.candidate], 1, 1, _PACED_INSTANCES)[0]
        then = self._outcomes[self.candidate][:_PACED_INSTANCES]
        return float(
            now["seconds"].sum() / now["steps"].sum() * then["steps"].sum() / then["seconds"].sum()
        )

    def _longer_runs(self) -> dict[str, str]:
        """Against the strongest baseline as it is, as far as the allowance goes."""
        rival, found = self._strongest_first(self._baselines)[0], {}
        left = _LENGTHENING * self._race.affordable
        for factor in _LONGER_RUNS if rival is not self.candidate else ():
            count = min(int(left / (2 * factor)), len(self.instances))
            if (
                count < _FEWEST_LONGER
                or self._race.is_late()
                or not self._race.has_calls_for(2 * factor * count)
            ):
                break
            pair = [self.candidate, rival]
            self._by_factor[factor] = dict(
                zip(pair, self._run(pair, factor, 1, count), strict=True)
            )
            own, other = map(self._merits, self._by_factor[factor].values())
            sides = {AHEAD: own - other, BEHIND: other - own}
            found[str(factor)] = next((side for side in sides if is_clear(sides[side], 1)), LEVEL)
            left -= 2 * factor * count
        return found

    def _entry(self, name: str, values: Float64s, candidate: Candidate | None = None) -> Entry:
        optima = np.array([each.optimum or np.nan for each in self.instances], float)
        shortfall = (optima - values) * (100 * self.instances[0].sign)
        gap = None if np.isnan(optima).any() else float((shortfall / np.abs(optima)).mean())
        entry = partial(Entry, name, mean=float(values.mean()), gap=gap, values=values.tolist())
        if candidate is None:
            return entry("yardstick", {}, infeasible_runs=0, p_value=None, seconds=None)
        solved = self._outcomes[candidate]["solved"].mean()
        return entry(
            candidate.operator.tier,
            active(self._race.space, candidate.values),
            infeasible_runs=int((~self._outcomes[candidate]["feasible"]).sum()),
            seconds=float(self._means(candidate, "seconds").mean()),
            p_value=None if candidate is self.candidate else self._tests[candidate].p_value,
            solved=float(solved) if self._shows_successes else None,
        )

    def _entries(self) -> list[Entry]:
        entries = [
            self._entry(each.operator.name, self._means(each, "value"), each)
            for each in self._shown
        ]
        yardsticks = {
            "greedy": [self._solver.greedy_value(one) for one in self.instances],
            "optimum": [instance.optimum for instance in self.instances],
        }
        known = {name: values for name, values in yardsticks.items() if None not in values}
        return entries + [self._entry(name, np.array(known[name], float)) for name in known]

    def budget_curves(self, race: Race) -> list[list[BudgetPoint]]:
        """For the operator and each baseline, as they are. Call it after `conclude`."""
        values, size = {}, self._solver.size
        count = max(int(race.affordable / len(self._shown) / sum(BUDGET_FACTORS)), _FEWEST_LONGER)
        is_share = self._shows_successes
        for factor in BUDGET_FACTORS:
            runs = factor * count * len(self._shown)
            if factor == 1:
                outcomes = [self._outcomes[each][:count] for each in self._shown]
            elif race.is_late() or runs > 2 * race.affordable or not race.has_calls_for(runs):
                continue
            else:
                outcomes = list(self._run(self._shown, factor, 1, count))
            self._by_factor[factor] = dict(zip(self._shown, outcomes, strict=True))
            means = [each["solved" if is_share else "value"].mean(axis=1) for each in outcomes]
            values[race.budget.times(factor).for_size(size)] = np.array(means)
        shown = values if is_share else shortfalls(values, self.instances[:count])
        return budget_curves(values, shown, race.seed)

    def time_curves(self) -> list[list[TimePoint]]:
        """A point for each budget that was run, on the instances that all share. Call it last."""
        runs = [
            (self._shown.index(each), outcomes)
            for _, found in sorted(self._by_factor.items())
            for each, outcomes in found.items()
        ]
        count = min(len(outcomes) for _, outcomes in runs)
        field = "solved" if self._shows_successes else "value"
        values = {at: one[None, :count][field].mean(axis=2) for at, (_, one) in enumerate(runs)}
        shown = values if self._shows_successes else shortfalls(values, self.instances[:count])
        curves: list[list[TimePoint]] = [[] for _ in self._shown]
        for (row, outcomes), (found,) in zip(runs, shown.values(), strict=True):
            seconds = float(outcomes["seconds"][:count].mean())
            curves[row].append(TimePoint(seconds, estimate(found, self._race.seed)))
        return curves

    @property
    def _shows_successes(self) -> bool:
        return self._solver.is_censored or self._ends_at_solutions

    @property
    def descriptions(self) -> dict[str, str]:
        return {each.operator.name: each.operator.description for each in self._baselines}

    def conclude(self, left_out: int = 0) -> Validation:
        tests, budget = self._tests, self._race.budget
        overall = self._compare(tests, len(tests))
        evolution = self._compare(self._corrected([self._founder]), 1) if self._founder else None
        general = {each: test for each, test in tests.items() if each.operator.tier != "expert"}
        is_part = 0 < len(general) < len(tests)
        found = Validation(
            **{field.name: getattr(overall, field.name) for field in fields(Comparison)},
            general=self._compare(general, len(tests)) if is_part else overall,
            evolution=evolution,
            longer_runs=self._longer_runs(),
            summary="",
            entries=self._entries(),
            instances=[instance.name for instance in self.instances],
            runs_per_instance=self._repeats,
            budget=budget.for_size(self._solver.size),
            cost=budget.cost,
            measure=self._solver.measure(budget),
            looks=self._looks,
            maximised=self.instances[0].maximise,
            left_out=left_out,
        )
        return replace(found, summary=summarise(found, self.candidate in self._baselines))
