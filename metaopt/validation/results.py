"""What a validation finds."""

from dataclasses import asdict, dataclass, field, replace
from itertools import takewhile
from typing import Any, Self

from metaopt.core.direction import sign_for

BETTER, NO_DIFFERENCE, WORSE = "better", "no difference", "worse"
AHEAD, LEVEL, BEHIND = "ahead", "level", "behind"


@dataclass(frozen=True)
class Speedup:
    """What the baseline needs to match the operator's mean, over what the operator uses."""

    evaluations: float
    time: float
    limit: str | None = None  # "at least" or "at most", if it is capped or no budget matched
    # 95%, of the time under `--cost work` and otherwise of the evaluations.
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Comparison:
    """The operator against the strongest baseline of a panel."""

    verdict: str
    baseline: str
    mean: float
    baseline_mean: float
    p_value: float  # after Holm's correction
    effect_size: float  # positive in the operator's favour
    interval: tuple[float, float]  # 95%, of the mean minus the baseline's
    speedup: Speedup
    test_instances: int
    enough_instances: bool
    # It led at equal work, but the baseline was as good in less CPU time.
    is_slower: bool = field(default=False, kw_only=True)

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        typed = dict(content)
        speedup = Speedup(**typed["speedup"])
        speedup = replace(speedup, interval=speedup.interval and (*speedup.interval,))
        typed.update(interval=tuple(typed["interval"]), speedup=speedup)
        return cls(**typed)


@dataclass(frozen=True)
class Entry:
    """One operator's results on the test instances."""

    name: str
    tier: str | None
    parameters: dict[str, Any]
    mean: float
    gap: float | None  # to the optima, in percent, where they are known
    infeasible_runs: int
    p_value: float | None
    seconds: float | None  # of CPU time for a run
    values: list[float]  # its mean on each instance
    solved: float | None = None  # the share of runs, where runs end at a solution


@dataclass(frozen=True)
class Validation(Comparison):
    general: Comparison
    summary: str
    entries: list[Entry]  # the operator, the baselines, then the yardsticks
    instances: list[str]
    runs_per_instance: int
    budget: int
    cost: str
    maximised: bool
    left_out: int  # instances that the operator was trained on
    measure: str = field(default="objective", kw_only=True)  # what the means are of
    looks: int = field(default=1, kw_only=True)  # verdicts that this test set has given
    # The operator against the best tuned hand-written program that a training started from.
    evolution: Comparison | None = field(default=None, kw_only=True)
    # By multiples of the budget: "ahead", "level" or "behind", against the strongest baseline.
    longer_runs: dict[str, str] = field(default_factory=dict, kw_only=True)

    @property
    def sign(self) -> int:
        return sign_for(self.maximised)

    @property
    def holds_up_to(self) -> int:
        """The longest run, in budgets, up to which the operator was never seen behind."""
        kept = takewhile(lambda factor: self.longer_runs[factor] != BEHIND, self.longer_runs)
        return max(map(int, kept), default=1)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        parts = {
            key: Comparison.from_json(content[key])
            for key in ("general", "evolution")
            if content.get(key)
        }
        entries = [Entry(**entry) for entry in content["entries"]]
        return super().from_json(content | parts | {"entries": entries})
