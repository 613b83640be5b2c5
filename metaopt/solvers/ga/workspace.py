"""Setting up the blocks that the GA's kernels work in."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from metaopt.errors import InputError
from metaopt.machine.compiler import CompiledProgram
from metaopt.machine.instructions.table import Trait
from metaopt.machine.program import Program, features_of, has_trait
from metaopt.native.jit import address_of
from metaopt.parameters import Values
from metaopt.problems.family import Family
from metaopt.problems.splits import Trial
from metaopt.search.moves import apply_flips
from metaopt.search.ordering import words_per_set
from metaopt.search.state import STEPS_PER_EVALUATION, Member, Search
from metaopt.selection.schemes import make_selection
from metaopt.solvers.ga.settings import DIRECT_SELECTIONS, PARAMETERS, PENALTY
from metaopt.solvers.ga.state import NOISE_QUANTILES, Batch
from metaopt.solvers.interface import Budget

MAX_POPULATION_BYTES = 8 << 30
FLIPS_PER_CELL = 4
_UNLIMITED = 1 << 62
_CACHE_LINE = 64
_NOISE = -np.log((np.arange(NOISE_QUANTILES) + 0.5) / NOISE_QUANTILES).astype(np.float32)
_RESULTS = ("totals", "excesses", "children", "looks", "steps", "found_at", "found_progress")


class Workspace:
    """Memory for runs on instances of one size. It owns everything that the blocks point to."""

    def __init__(
        self,
        family: Family,
        program: Program,
        code: CompiledProgram,
        parameters: Values,
        trials: Sequence[Trial],
        budget: Budget,
        seed: int,
        strings_kept: int,
        traced: bool,
    ) -> None:
        size, state_size = trials[0].instance.size, trials[0].instance.state_size
        self._code, self._literals = code, np.array(code.literals)
        self.search = _search(family, program, size, budget)
        self.search.penalty = parameters.get("penalty", PENALTY.default)
        # A population that the budget cannot fill never breeds, so the rest needs no memory.
        population = min(parameters["population"], budget.for_size(size) + 1)
        spares = population if parameters["model"] == "generational" else 1
        lists = size if self.search.partitioned else 0
        sets = 2 * (int(self.search.ordered_features.max(initial=-1)) + 1) * words_per_set(size)
        byte_count = trials[0].instance.problem.byte_count
        member = Member(
            bits=size, state=state_size, bytes=byte_count, order=lists, place=lists, ordered=sets
        )
        slots = self._allocate(member, population + (spares if population > 1 else 0))
        fields: dict[str, Any] = _settings(parameters) | dict.fromkeys(_RESULTS, len(trials))
        self._selection = None
        if population > 1 and parameters["selection"] not in DIRECT_SELECTIONS:
            tests = trials[0].instance.problem.test_count
            scheme = parameters["selection"]
            self._selection = make_selection(scheme, parameters, population, tests, population)
            self.search.outcome = (
                address_of(family.kernels["outcome"]) if self._selection.tests else 0
            )
        trace_room = traced * (4 * size + 1024)
        self.batch = Batch(
            **fields | {"population": population},
            operator=code.address,
            literals=self._literals.ctypes.data,
            keeps_history=has_trait(program, Trait.HISTORY),
            budget_in_steps=budget.cost == "work",
            member_bytes=member.words.nbytes,
            seed=seed,
            runs=len(trials),
            keeps_solutions=strings_kept > 0,
            trace_room=trace_room,
            trace_lengths=len(trials),
            traces=2 * trace_room * len(trials),
            selector=self._selection or 0,
            slots=slots,
            fitness=len(slots),
            ranking=2 * population,
            best_bits=size,
            trail=size,
            noise=_NOISE,
            problems=[trial.instance.problem.address for trial in trials],
            fingerprints=[trial.instance.fingerprint for trial in trials],
            repeats=[trial.repeat for trial in trials],
            solutions=size * len(trials) * strings_kept,
        )

    def _allocate(self, member: Member, count: int) -> Any:
        stride = -(-member.words.nbytes // _CACHE_LINE) * _CACHE_LINE
        if stride * count > MAX_POPULATION_BYTES:
            limit = MAX_POPULATION_BYTES >> 30
            raise InputError(f"this population would pass the limit of {limit} GiB; lower it")
        self._members = np.zeros(stride * count + _CACHE_LINE, np.uint8)
        start = -self._members.ctypes.data % _CACHE_LINE
        rows = self._members[start : start + stride * count].reshape(count, stride)
        rows[:, : member.words.nbytes] = member.words.view(np.uint8)
        return rows.ctypes.data + stride * np.arange(count)


def _settings(parameters: Values) -> dict[str, Any]:
    own = [each for each in PARAMETERS if each.name in Batch.__annotations__]
    return {each.name: each.code(parameters[each.name]) for each in own}


def _search(family: Family, program: Program, size: int, budget: Budget) -> Search:
    needed = {line.definition.needs for line in program} | {"reset", "flip", "probe"}
    kernels = {role: kernel for role, kernel in family.kernels.items() if role in needed}
    by_work = budget.cost == "work"
    amount = budget.for_size(size)
    steps = amount * STEPS_PER_EVALUATION * (1 if by_work else budget.work_cap)
    names = features_of(tuple(line for line in program if line.has(Trait.ORDERED)))
    cells = np.ones(size + 1, np.int8)
    cells[0] = 0
    return Search(
        **{role: address_of(kernel) for role, kernel in kernels.items()},
        apply_flips=address_of(apply_flips),
        size=size,
        black_box=family.black_box,
        real=family.real,
        partitioned=has_trait(program, Trait.PARTITION) or bool(needed & {*family.partitioning}),
        ordered_count=len(names),
        ordered_features=sorted(map(family.features.index, names)),
        tracks_violations=bool(needed & {"pick_violated", "repair"}),
        flip_limit=FLIPS_PER_CELL * (size + 1),
        evaluation_limit=_UNLIMITED if by_work else amount,
        step_limit=min(steps, _UNLIMITED),
        power_law_exponent=math.nan,
        flips=(FLIPS_PER_CELL + 1) * (size + 1),  # cells add theirs after the limit
        cells=cells,
        is_touched=cells == 0,
        touched=size + 1,
        changed_at=size,
        tried_at=size,
        hints=size,
        unrest=size,
        stamps=size,
        shortlist=size + 1,
        power_law=size // 2 + 1,
    )
