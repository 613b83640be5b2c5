"""The part of an export that users call. The rest is the package's own instructions and kernels."""

from contextlib import suppress
from typing import Any

import numpy as np

from metaopt.core.arrays import in_order, ranks
from metaopt.core.moves import forget_history, member_fitness, update_history
from metaopt.core.state import GIVEN, NO_FALLBACK, Features
from metaopt.exporting.plain import OutOfPasses
from metaopt.machine.calls import begin_call


class Objective:
    """Your own problem: `objective(solution)` is maximised, and `scale` is a typical change in it.

    An assignment also needs its number of `values`.
    """

    def __init__(
        self, objective: Any, features: Any = (), scale: float = 1.0, values: int = 0
    ) -> None:
        self.objective, self.scale, self.values = objective, scale, values
        self.features = {name.lower(): values for name, values in dict(features).items()}

    def feature(self, name: str) -> Any:
        return ranks(self.features[name])


class Memory:
    """What lasts from child to child in one run. Call `tell` once each child has been judged."""

    def __init__(self, size: int, rng: Any, sweep: int = 0) -> None:
        self.size, self.sweep, self.search = size, sweep, list[Any]()
        self.seed = int(np.random.default_rng(rng).integers(2**63))

    def tell(self, accepted: bool, gain: float = 0.0) -> None:
        """`gain` is the child's fitness minus its parent's, divided by `problem.scale`."""
        for search in self.search:
            search.children += 1
            _keep_if_best(search)
            update_history(search, gain, accepted, False)
            if not accepted:
                search.member.memory = search.parent_memory


def _solution(search: Any) -> Any:
    return getattr(search.member, search.solution_field)[: search.size]


def _keep_if_best(search: Any) -> None:
    member = search.member
    if (-member.excess, member.total) > (-search.best_excess, search.best_total):
        search.best_total, search.best_excess = member.total, member.excess
        search.best, search.best_child = _solution(search), search.children


def _blocks(operator: Any, model: Any, size: int) -> Any:
    """A problem's block and features are made once, and kept with it."""
    kept = vars(model) if model else {}
    if kept.get("operator") is not operator:
        problem, read = operator["new_problem"](model), operator["read"]
        rows = [
            model.feature(name) if name in read else np.zeros(size) for name in operator["features"]
        ]
        columns = zip(*map(in_order, rows), strict=True)
        tables = dict(zip(("values", "ranked", "rank_of"), columns, strict=False))
        kept.update(operator=operator, blocks=(problem, Features(**tables)))
    kept["blocks"][0].size = size
    return kept["blocks"]


def start_from(search: Any, parent: Any) -> None:
    search.given = parent.tolist()
    search.create(search, GIVEN)


def _new_run(operator: Any, model: Any, memory: Memory, parent: Any) -> Any:
    (problem, features), upkeep = _blocks(operator, model, memory.size), operator["upkeep"]
    search = operator["new_search"](problem, upkeep, 1, (), **operator["fields"])
    search.problem, search.features, search.random = problem, features, memory.seed
    room = operator["member_room"](memory.size, upkeep, len(operator["features"]))
    search.member = operator["new_member"](problem, upkeep, **room)
    search.inverse_scale = 1 / (problem.scale or model.scale) if model else 1.0
    search.best_total, search.next_reading = problem.fallback_total, np.inf
    search.best_excess = np.inf if problem.fallback == NO_FALLBACK else 0.0
    search.sweep, search.children, search.founders = memory.sweep, 1, 1
    forget_history(search)
    start_from(search, parent)
    _keep_if_best(search)
    return search


def make_child(
    operator: Any, parent: Any, problem: Any, rng: Any, memory: Any, progress: float
) -> Any:
    parent, rng = np.asarray(parent).astype(operator["dtype"]), np.random.default_rng(rng)
    memory = memory or Memory(len(parent), rng, int(rng.integers(len(parent))))
    problem = problem if operator["reads_problem"] else None
    memory.search = memory.search or [_new_run(operator, problem, memory, parent)]
    (search,) = memory.search
    if changed := np.flatnonzero(parent != _solution(search)).tolist():
        operator["go_back"](search, parent, changed)
    search.log_length = search.applied = search.scored = 0
    search.parent_fitness, search.parent_memory = member_fitness(search), search.member.memory
    search.progress, search.operator_random = progress, int(rng.integers(2**63))
    frame = operator["frame"]()
    frame.passes_left = begin_call(search, frame)
    with suppress(OutOfPasses):
        operator["program"](search, frame)
    for finish in operator["endings"]:
        finish(search, frame)
    return np.array(_solution(search), operator["dtype"])


def score_child(search: Any, frame: Any) -> None:
    search.score(search)
