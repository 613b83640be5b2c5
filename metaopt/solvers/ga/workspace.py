"""Setting up the blocks and the code that the GA's kernels work with."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from metaopt.core import prices
from metaopt.core.state import UNLIMITED, Features
from metaopt.machine.assembler import ENTRY, KEPT_PROGRAMS
from metaopt.machine.compiler import CompiledProgram, compile_into, compile_loop, compile_program
from metaopt.machine.program import Program, shape_of
from metaopt.native.blocks import setting_names
from metaopt.native.linking import Kernel, address_of
from metaopt.native.replicas import replicas
from metaopt.parameters import Values
from metaopt.problems.splits import Trial
from metaopt.selection.schemes import make_selection
from metaopt.solvers.ga.batches import new_batch, slot_count
from metaopt.solvers.ga.needs import Needs, standing_kernels
from metaopt.solvers.ga.settings import DIRECT_SELECTIONS, PENALTY
from metaopt.solvers.ga.state import Batch
from metaopt.solvers.interface import Budget

if TYPE_CHECKING:
    from metaopt.solvers.ga.solver import GeneticAlgorithm

_COMPILING_SECONDS = 1.0  # once quick code has run this long, compiling the whole loop should pay
_NO_FEATURES = Features()
_background = ThreadPoolExecutor()


@dataclass
class _Usage:
    """How long a program's quick code has run. It serves until the whole loop is compiled."""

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

    When `solving`, the runs keep their solutions. `fields` go to the kind's `Search`.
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
        self._instance = trials[0].instance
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
            is_called=family.is_called,
            may_reject=values["acceptance"] != "always",
            limits_looks=family.black_box or not by_work,
            evaluation_steps=solver.evaluation_steps(budget.cost, size),
            penalty=values.get("penalty", PENALTY.default),
        )
        member = kind.new_member(family, self._problem, needs.upkeep)
        settings = solver.coded(values) | {"population": population}
        slots, self._members = replicas(member, slot_count(population, settings["model"]))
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
        trace_room = solver.traced * (4 * size + 1024)
        self.batch = new_batch(
            settings,
            slots,
            len(trials),
            is_given_start=bool(given),
            budget_in_steps=by_work,
            evaluation_limit=UNLIMITED if by_work else amount,
            step_limit=min(amount * prices.UNIT * (1 if by_work else budget.work_cap), UNLIMITED),
            stops_at_bound=not solver.published,
            member_bytes=member.words.nbytes,
            seed=seed,
            trace_room=trace_room,
            traces=2 * trace_room * len(trials),
            selector=self._selection or 0,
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

    def link(self, loop: Kernel, *, is_whole: bool, lasting: bool) -> None:
        """Whole code is faster, and takes longer to compile. The runs are the same either way."""
        family, kind, search = self._solver.family, self._solver.kind, self.search
        own = standing_kernels(family, selects=bool(self._selection))
        kernels, names = {**own, **self._needs.kernels}, setting_names(type(search))
        settings = search.settings() | self.batch.settings() | self._problem.settings()
        settings |= self._instance.linked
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
