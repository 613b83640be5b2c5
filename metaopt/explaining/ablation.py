"""What each line and each parameter contributes: the loss when it alone is taken away."""

from dataclasses import dataclass

from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.experiments.ranking import standard_error
from metaopt.machine.listing import format_line
from metaopt.machine.program import without
from metaopt.parameters import defaults

SAMPLES = 16


@dataclass(frozen=True)
class Contribution:
    part: str  # a line of the simplified listing, which is deleted; or a parameter, which is reset
    loss: float  # in the problem's units; negative if the operator is better without it
    standard_error: float


@dataclass(frozen=True)
class Ablation:
    mean: float  # of the whole operator
    runs: int
    lines: list[Contribution]
    parameters: list[Contribution]

    @property
    def importances(self) -> dict[str, float]:
        """Each parameter's share of the losses. A loss within two standard errors counts as 0."""
        losses = {
            each.part.partition(":")[0]: each.loss * (each.loss > 2 * each.standard_error)
            for each in self.parameters
        }
        total = sum(losses.values())
        return {name: abs(loss) / total for name, loss in losses.items()} if total else {}


def ablate(race: Race, candidate: Candidate) -> Ablation:
    program, usual = candidate.program, defaults(race.space)
    variants = {
        f"line {at + 1}: {format_line(line)}": candidate.with_program(without(program, [at]))
        for at, line in enumerate(program)
    } | {
        f"{name}: {usual[name]} in place of {value}": candidate.with_values({name: usual[name]})
        for name, value in candidate.settings(race.space).items()
        if value != usual[name]
    }
    trials = race.pool.take(SAMPLES * race.runs)
    contestants = [candidate, *variants.values()]
    values = race.evaluator.score(contestants, trials, race.budget, race.seed)["value"]
    losses = (values[0] - values[1:]) * trials[0].instance.sign
    found = [
        Contribution(part, float(loss.mean()) + 0, standard_error(loss))
        for part, loss in zip(variants, losses, strict=True)
    ]
    lines, parameters = found[: len(program)], found[len(program) :]
    return Ablation(float(values[0].mean()), len(trials), lines, parameters)
