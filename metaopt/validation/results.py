"""What a validation finds."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

BETTER, NO_DIFFERENCE, WORSE = "better", "no difference", "worse"


@dataclass(frozen=True)
class Speedup:
    """What the baseline needs to match the operator's mean, over what the operator uses."""

    evaluations: float
    time: float
    limit: str | None = None  # "at least" or "at most", if it is capped or no budget matched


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
        typed.update(interval=tuple(typed["interval"]), speedup=Speedup(**typed["speedup"]))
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

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        general = Comparison.from_json(content["general"])
        entries = [Entry(**entry) for entry in content["entries"]]
        return super().from_json(content | {"general": general, "entries": entries})
