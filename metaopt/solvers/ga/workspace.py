"""Setting up the blocks and the code that the GA's kernels work with."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from metaopt.core import prices
from metaopt.core.state import UNLIMITED, Features, Member
from metaopt.errors import InputError
from metaopt.machine.assembler import ENTRY, KEPT_PROGRAMS
from metaopt.machine.compiler import CompiledProgram, compile_into, compile_loop, compile_program
from metaopt.machine.program import Program, shape_of
from metaopt.native.blocks import fields_of, setting_names
from metaopt.native.lanes import LANES
from metaopt.native.linking import Kernel, address_of
from metaopt.parameters import Values
from metaopt.problems.splits import Trial
from metaopt.selection.schemes import make_selection
from metaopt.solvers.ga.needs import Needs
from metaopt.solvers.ga.settings import DIRECT_SELECTIONS, PENALTY
from metaopt.solvers.ga.state import NOISE_QUANTILES, Batch
from metaopt.solvers.interface import Budget

if TYPE_CHECKING:
    from metaopt.solvers.ga.solver import GeneticAlgorithm

MAX_POPULATION_BYTES = 8 << 30
_CACHE_LINE = 64
_COMPILING_SECONDS = 1.0  # of quick code, after which the whole loop is likely to pay
_NOISE = -np.log((np.arange(NOISE_QUANTILES) + 0.5) / NOISE_QUANTILES).astype(np.float32)
_RESULTS = ("totals", "excesses", "children", "looks", "moves", "steps", "trace_lengths")
_RESULTS += ("found_at", "found_steps", "at_bound")  # type: ignore[assignment]
_NO_FEATURES = Features()
_background = ThreadPoolExecutor()


@dataclass
class _Usage:
    """Of one program's quick code, which serves until the whole loop has been compiled."""

    seconds: float = 0.0
    whole: Future[CompiledProgram] | None = None

    def is_compiled(self, compile_whole: Callable[[], CompiledProgram]) -> bool:
        if self.whole is None and self.seconds > _COMPILING_SECONDS:
            self.whole = _background.submit(compile_whole)
        return self.whole is not None and self.whole.done()


@lru_cache(maxsize=KEPT_PROGRAMS)
def _usage(*code: object) -> _Usage:
    return _Usage()


class Workspace:
    """Memory for runs on instances of one shape. It owns everything that the blocks point to.

    When `solving`, the runs keep their solutions. `fields` are more for the kind's `Search`.
    """

    def __init__(
        self,
        solver: "GeneticAlgorithm",
        program: Program,
        values: Values,
        trials: Sequence[Trial],
        budget: Budget,
        seed: int,
        solving: bool,
        **fields: Any,
    ) -> None:
        self._solver, self._program, self._problem = solver, program, trials[0].instance.problem
        family, kind, size = solver.family, solver.kind, trials[0].instance.size
        amount, by_work = budget.for_size(size), budget.cost == "work"
        # A population that the budget cannot fill never breeds, so the rest needs no memory.
        population = min(values["population"], amount + 1)
        self._needs = needs = Needs.of(
            program, family, "best " * solving + "alone" * (population == 1)
        )
        given = [kind.parse(trial.start) for trial in trials if trial.start is not None]
        self.search = kind.new_search(
            self._problem,
            needs.upkeep,
            len(trials),
            given,
            **needs.fields | fields,
            black_box=family.black_box,
            real=family.real,
            may_reject=values["acceptance"] != "always",
            limits_looks=family.black_box or not by_work,
            penalty=values.get("penalty", PENALTY.default),
        )
        member = kind.new_member(family, self._problem, needs.upkeep)
        spares = (population if values["model"] == "generational" else 1) * (population > 1)
        slots = self._allocate(member, population + spares)
        self._selection = None
        if population > 1 and values["selection"] not in DIRECT_SELECTIONS:
            scheme, tests = values["selection"], self._problem.test_count
            self._selection = make_selection(scheme, values, population, tests, population)
        self._tables = tables = [
            each.instance.features(family.features, needs.features)
            for each in trials
            if needs.features
        ]
        rows = list(map(family.features.index, needs.features))
        spent = [sum(table.seconds[row] for row in rows) for table in tables] or 0.0
        self.seconds_for_features = np.add([each.instance.setup_seconds for each in trials], spent)
        own = [each for each in solver.declared if each.name in fields_of(Batch)]
        settings = {each.name: each.code(values[each.name]) for each in own}
        trace_room = solver.traced * (4 * size + 1024)
        self.batch = Batch(
            **settings | {"population": population} | dict.fromkeys(_RESULTS, len(trials)),
            is_given_start=bool(given),
            budget_in_steps=by_work,
            evaluation_limit=UNLIMITED if by_work else amount,
            step_limit=min(amount * prices.UNIT * (1 if by_work else budget.work_cap), UNLIMITED),
            stops_at_bound=not solver.published,
            member_bytes=member.words.nbytes,
            seed=seed,
            runs=len(trials),
            trace_room=trace_room,
            traces=2 * trace_room * len(trials),
            selector=self._selection or 0,
            slots=slots,
            fitness=len(slots) + LANES,
            leaves=1 << (population - 1).bit_length(),
            ranking=4 * population,
            noise=_NOISE,
            problems=[trial.instance.problem.address for trial in trials],
            features=[table.block.address for table in tables]
            or [_NO_FEATURES.address] * len(trials),
            fingerprints=[trial.instance.fingerprint for trial in trials],
            repeats=[trial.repeat for trial in trials],
            feature_steps=self._feature_steps(trials, amount * prices.UNIT * by_work),
        )

    def _feature_steps(self, trials: Sequence[Trial], limit: int) -> list[int] | int:
        dear = len({*self._needs.features} & {*self._solver.family.dear_features})
        if not dear or limit < prices.RUN_WITH_FEATURES * prices.STEPS_PER_SECOND:
            return len(trials)
        words = (trial.instance.problem.words.size for trial in trials)
        return [min(dear * prices.DEAR_FEATURE * each, limit // 2) for each in words]

    def _allocate(self, member: Member, count: int) -> Any:
        stride = -(-member.words.nbytes // _CACHE_LINE) * _CACHE_LINE
        if stride * count > MAX_POPULATION_BYTES:
            limit = MAX_POPULATION_BYTES >> 30
            raise InputError(f"this population would pass the limit of {limit} GiB; lower it")
        self._members = np.zeros(stride * count + _CACHE_LINE, np.uint8)
        start = -self._members.ctypes.data % _CACHE_LINE
        rows = self._members[start : start + stride * count].reshape(count, stride)
        rows[:, : member.header.nbytes] = member.header.view(np.uint8)
        return rows.ctypes.data + stride * np.arange(count)

    def link(self, loop: Kernel, *, is_whole: bool, lasting: bool) -> None:
        """Whole code is faster, and takes longer to compile. The runs are the same either way."""
        family, kind, search = self._solver.family, self._solver.kind, self.search
        roles = (*kind.family_roles, *["outcome"] * bool(self._selection))
        own = {
            **kind.kernels,
            **{role: family.kernels[role] for role in roles if role in family.kernels},
        }
        kernels, names = {**own, **self._needs.kernels}, setting_names(type(search))
        settings = search.settings() | self.batch.settings() | self._problem.settings()
        settings |= {names[role]: kernel for role, kernel in kernels.items()}
        settings[setting_names(Batch)["operator"]] = ENTRY
        self.usage = _usage(shape_of(self._program), *settings.items())
        parts = loop, settings, self._program, family.features, kind.cells
        compile_whole = partial(compile_into, *parts, lasting=lasting)
        if is_whole or (self._solver.searching and self.usage.is_compiled(compile_whole)):
            self._operator = compile_whole()
            self.code = self._operator.code
        else:
            self._operator = compile_program(self._program, family.features, kind.cells)
            self.code = compile_loop(loop, {names[role]: kernel for role, kernel in own.items()})
            self.batch.operator = self._operator.code.address
            for role in kernels.keys() & {"apply_moves", *kind.family_roles, *self._needs.kernels}:
                setattr(search, role, address_of(kernels[role]))
        self.batch.literals = self._operator.literals
