"""The part of an export that users call. The rest is the package's own instructions and kernels."""

import types
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from numbers import Integral
from typing import Any

import numpy as np

from metaopt.core.arrays import in_order, ranks
from metaopt.core.direction import objective_of
from metaopt.core.moves import forget_history, member_fitness, update_history
from metaopt.core.reals import decode_reals
from metaopt.core.state import GIVEN, NO_FALLBACK, UNLIMITED, Features
from metaopt.exporting.plain import (
    Binding,
    OutOfPasses,
    ignoring_instance,
    reference,
    replicas,
    run_loop,
    size_of,
    with_arrays,
)
from metaopt.machine.calls import begin_call, end_call
from metaopt.problems.callers import Functions
from metaopt.problems.own_problems import PROBES, is_maximised, joined, problem_fields, state_of
from metaopt.solvers.ga.batches import new_batch, slot_count


class Objective:
    """Your own problem: `objective(solution)` is maximised, and `scale` is a typical change in it.

    An assignment also needs its number of `values`, and `solve` needs the solution's `size`.
    """

    maximise, data, takes_instance, neighbours = True, 0, False, (0, 0)

    def __init__(
        self, objective: Any, features: Any = (), scale: float = 1.0, values: int = 0, size: int = 0
    ) -> None:
        self.functions = Functions(objective, None, None, None, None)
        self.scale, self.values = scale, values
        self._named = {name.lower(): values for name, values in dict(features).items()}
        self.features = list(map(ranks, self._named.values()))
        self.size = size or max(map(len, self.features), default=0)

    def feature(self, name: str) -> Any:
        return ranks(self._named[name])


class OwnProblem(Objective):
    """An instance of your own class: the `UserClass`, object or module that you trained on."""

    takes_instance = True

    def __init__(self, problem_class: Any, instance: Any, scale: float = 1.0) -> None:
        def part(name: str, usual: Any) -> Any:
            given = getattr(problem_class, name, None)
            return given(instance) if callable(given) else usual if given is None else given

        values = part("values", 0) if getattr(problem_class, "kind", "") == "assignment" else 0
        super().__init__(None, part("features", ()), scale, values, part("size", 0))
        given: list[Any] = [getattr(problem_class, name, None) for name in Functions._fields]
        self.functions, self.data = (
            Functions._make(one if callable(one) else None for one in given),
            instance,
        )
        if not self.functions.delta:
            self.functions = self.functions._replace(state=None, update=None)
        if callable(getattr(problem_class, "neighbours", None)):
            self.neighbours = joined(part("neighbours", ()))
        self.maximise = is_maximised(problem_class)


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


def _own_block(operator: Any, parts: Any, model: Any, size: int) -> Any:
    """The block of a user's problem, and its binding. Only constraints need typical values."""
    functions, data, rng = model.functions, model.data, np.random.default_rng(0)
    if operator["needs_values"] and model.values < 1:
        raise ValueError("give Objective the number of values that a position may take")
    if not model.takes_instance:
        functions = functions._replace(objective=ignoring_instance(functions.objective))
    probes = parts["random_solutions"](rng, PROBES, size, model.values)
    values = (
        [functions.objective(one.copy(), data) for one in probes] if functions.constraints else []
    )
    state = state_of(functions, probes[0], data)
    binding = Binding(functions, data, operator["move_numbers"], state, {})
    fields = problem_fields(model, probes, values) | binding.fields
    return parts["new_problem"](model, model.values, **fields), binding


def _parts_for(operator: Any, model: Any, size: int) -> Any:
    """With the problem's block and features, which are made once and kept with the model."""
    if id(operator) in (kept := vars(model).setdefault("kept", {})):
        return kept[id(operator)]
    is_own = hasattr(model, "functions")
    if not (parts := operator["own" if is_own else "family"]):
        raise TypeError("this operator is for another problem; see the first lines of its file")
    if is_own:
        problem, binding = _own_block(operator, parts, model, size)
        fields = {"real": True, "is_called": True, "black_box": not model.functions.delta}
        unused = () if model.functions.constraints else ("violation",)
        kernels = {role: one for role, one in parts["kernels"].items() if role not in unused}
        parts = parts | {"binding": binding, "fields": fields, "kernels": kernels}
    else:
        problem, parts = parts["new_problem"](model), parts | {"binding": None, "fields": {}}
    read = operator["read"]
    rows = [model.feature(one) if one in read else np.zeros(size) for one in operator["features"]]
    columns = zip(*map(in_order, rows), strict=True)
    features = Features(**dict(zip(("values", "ranked", "rank_of"), columns, strict=False)))
    kept[id(operator)] = parts | {"operator": operator, "problem": problem, "features": features}
    return kept[id(operator)]


def _new_search(operator: Any, parts: Any, upkeep: Any, **fields: Any) -> Any:
    """A search, and a member for it."""
    problem = parts["problem"]
    search = operator["new_search"](
        problem, upkeep, 1, (), **operator["fields"], **parts["fields"], **fields
    )
    room = operator["member_room"](problem.size, upkeep, len(operator["features"]))
    member = parts["new_member"](problem, upkeep, **room)
    return search, with_arrays(member) if parts["binding"] else member


def start_from(search: Any, parent: Any) -> None:
    search.given = parent.tolist()
    search.create(search, GIVEN)


def _new_run(operator: Any, model: Any, memory: Memory, parent: Any) -> Any:
    parts = _parts_for(operator, model, memory.size)
    search, member = _new_search(operator, parts, operator["upkeep"], **parts["kernels"])
    search.problem = problem = parts["problem"]
    search.solution_field = operator["solution_field"]
    search.member, search.features, search.random = member, parts["features"], memory.seed
    search.inverse_scale = 1 / (problem.scale or model.scale)
    search.limits_looks, search.evaluation_limit = search.black_box, UNLIMITED
    search.best_total, search.next_reading = problem.fallback_total, np.inf
    search.best_excess = np.inf if problem.fallback == NO_FALLBACK else 0.0
    search.sweep, search.children, search.founders = memory.sweep, 1, 1
    forget_history(search)
    start_from(search, parent)
    _keep_if_best(search)
    return search


def run_program(operator: Any, search: Any) -> None:
    frame = operator["frame"]()
    frame.passes_left = begin_call(search, frame)
    with suppress(OutOfPasses):
        operator["program"](search, frame)
    for finish in operator["endings"]:
        finish(search, frame)
    end_call(search, frame, 0.0)


def make_child(
    operator: Any, parent: Any, problem: Any, rng: Any, memory: Any, progress: float
) -> Any:
    parent, rng = np.asarray(parent).astype(operator["dtype"]), np.random.default_rng(rng)
    memory = memory or Memory(len(parent), rng, int(rng.integers(len(parent))))
    if not memory.search:
        problem = problem if operator["reads_problem"] else Objective(len)
        memory.search = [_new_run(operator, problem, memory, parent)]
    (search,) = memory.search
    if changed := np.flatnonzero(parent != _solution(search)).tolist():
        operator["go_back"](search, parent, changed)
    search.log_length = search.applied = search.scored = 0
    search.parent_fitness, search.parent_memory = member_fitness(search), search.member.memory
    search.progress, search.operator_random = progress, int(rng.integers(2**63))
    run_program(operator, search)
    search.score(search)
    return np.array(_solution(search), operator["dtype"])


def run_whole(operator: Any, model: Any, evaluations: int, seed: int) -> tuple[Any, Any]:
    parts = _parts_for(operator, model, model.size)
    problem, binding, settings = parts["problem"], parts["binding"], dict(operator["settings"])
    population = settings["population"] = min(settings["population"], evaluations + 1)
    upkeep = operator["upkeep"] | {"best"} | ({"alone"} if population == 1 else set())
    search, member = _new_search(operator, parts, upkeep, **operator["run_fields"])
    slots, _memory = replicas(member, slot_count(population, settings["model"]))
    batch = new_batch(
        settings,
        slots,
        1,
        evaluation_limit=evaluations,
        step_limit=UNLIMITED,
        stops_at_bound=True,
        member_bytes=size_of(member),
        seed=seed,
        selector=operator["new_selection"](population, problem.test_count, population, 0),
        problems=[reference(problem)],
        features=[reference(parts["features"])],
        **dict.fromkeys(("fingerprints", "repeats", "feature_steps"), 1),
    )
    run_loop(operator, parts, binding.linked if binding else {}, batch, search)
    if search.failed:
        if binding.failure:
            (_, error), binding.failure = binding.failure, None
            raise error
        raise ValueError("a function of the problem failed, or gave no finite number")
    if search.best_excess:
        return None, None
    solution, total = np.array(search.best, operator["dtype"]), search.best_total
    if binding and model.functions.delta:  # deltas gather rounding
        return solution, model.functions.objective(solution.astype(np.int64), model.data)
    total = decode_reals(np.array([total])).item() if binding else total
    maximise, divisor = getattr(model, "maximise", True), getattr(model, "divisor", 1)
    return solution, objective_of(total, maximise, divisor)


@cache
def _compiled_operator(file: Any, layer: Any) -> Any:
    """The file runs once more, with the native layer in place of the plain one."""
    scope: dict[str, Any] = {"__name__": "exported"}
    scope["native_layer"] = types.FunctionType(layer.__code__, scope)
    exec(file, scope)
    return scope["OPERATOR"]


def best_solution(operator: Any, problem: Any, evaluations: int, seed: int, compiled: bool) -> Any:
    if not (problem and problem.size):
        raise ValueError("solve needs a problem, and an Objective needs its size")
    if not 1 <= evaluations < UNLIMITED or evaluations % 1 or not isinstance(seed, Integral):
        raise ValueError("evaluations must be a whole number above 0, and the seed a whole number")
    if compiled and find_spec("numba"):
        operator = _compiled_operator(*operator["source"])
    return operator["run_whole"](operator, problem, int(evaluations), int(seed) % 2**63)
