"""The part of an export that users call. The rest is the package's own instructions and kernels."""

from contextlib import suppress
from typing import Any

import numpy as np

from metaopt.core.arrays import in_order, ranks
from metaopt.core.moves import forget_history, member_fitness, update_history
from metaopt.core.state import NO_FALLBACK, Features
from metaopt.exporting.plain import OutOfPasses
from metaopt.kinds.bits.moves import toggle
from metaopt.kinds.bits.room import member_room, new_search
from metaopt.kinds.bits.runs import set_up_string
from metaopt.kinds.bits.state import BitFrame, BitProblem, BitString
from metaopt.machine.calls import begin_call


class Objective:
    """Your own problem: `objective(bits)` is maximised, and `scale` is a typical change in it."""

    def __init__(self, objective: Any, features: Any = (), scale: float = 1.0) -> None:
        self.objective, self.scale = objective, scale
        self.features = {name.lower(): values for name, values in dict(features).items()}

    def feature(self, name: str) -> Any:
        return ranks(self.features[name])


def own_problem(model: Any) -> Any:
    return BitProblem(objective=model.objective if model else len, fallback=NO_FALLBACK)


def own_member(problem: Any, upkeep: frozenset[str], **fields: Any) -> BitString:
    return BitString(**fields)


def own_score(search: Any, problem: Any, member: Any, position: int = -1) -> None:
    """Serves as `reset`, `flip` and, with a position, as `probe`."""
    bits = np.array(member.bits[: search.size], np.int64) ^ (np.arange(search.size) == position)
    search.total = problem.objective(bits)
    member.total = search.total if position < 0 else member.total


def own_flip(search: Any, problem: Any, member: Any, position: int) -> None:
    own_score(search, problem, member)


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


def _keep_if_best(search: Any) -> None:
    member = search.member
    if (-member.excess, member.total) > (-search.best_excess, search.best_total):
        search.best_total, search.best_excess = member.total, member.excess
        search.best, search.best_child = member.bits[: search.size], search.children


def _new_run(operator: Any, model: Any, memory: Memory, parent: Any) -> Any:
    """A problem's block and features are made once, and kept with it."""
    size, names, kept = memory.size, operator["features"], vars(model) if model else {}
    if kept.get("operator") is not operator:
        rows = [
            model.feature(name) if name in operator["read"] else np.zeros(size) for name in names
        ]
        tables = dict(
            zip(
                ("values", "ranked", "rank_of"),
                zip(*map(in_order, rows), strict=True),
                strict=False,
            )
        )
        kept.update(operator=operator, blocks=(operator["new_problem"](model), Features(**tables)))
    search: Any = new_search(size, operator["upkeep"], 1, (), **operator["fields"])
    (search.problem, search.features), search.random = kept["blocks"], memory.seed
    room = member_room(size, operator["upkeep"], len(names))
    search.member = operator["new_member"](search.problem, operator["upkeep"], **room)
    search.inverse_scale = 1 / model.scale if model else 1.0
    search.best_total = search.problem.fallback_total
    search.best_excess = np.inf if search.problem.fallback == NO_FALLBACK else 0.0
    search.sweep, search.children, search.founders = memory.sweep, 1, 1
    forget_history(search)
    search.member.bits[:size] = parent.tolist()
    set_up_string(search)
    _keep_if_best(search)
    return search


def make_child(
    operator: Any, parent: Any, problem: Any, rng: Any, memory: Any, progress: float
) -> Any:
    parent, rng = np.asarray(parent).astype(np.int8), np.random.default_rng(rng)
    memory = memory or Memory(len(parent), rng, int(rng.integers(len(parent))))
    problem = problem if operator["reads_problem"] else None
    memory.search = memory.search or [_new_run(operator, problem, memory, parent)]
    (search,) = memory.search
    for position in np.flatnonzero(parent != search.member.bits[: search.size]).tolist():
        toggle(search, position, 0)
    search.log_length = search.applied = search.scored = 0
    search.parent_fitness, search.parent_memory = member_fitness(search), search.member.memory
    search.progress, search.operator_random = progress, int(rng.integers(2**63))
    frame: Any = BitFrame()
    frame.passes_left = begin_call(search, frame)
    with suppress(OutOfPasses):
        operator["program"](search, frame)
    for finish in operator["endings"]:
        finish(search, frame)
    return np.array(search.member.bits[: search.size], np.int8)
