"""Setting up the blocks that a MOSES run works in."""

from collections.abc import Sequence
from typing import Any

from metaopt.core.clock import Stopwatch, Watcher
from metaopt.core.state import UNLIMITED, Features
from metaopt.errors import InputError
from metaopt.machine.compiler import compile_program
from metaopt.machine.program import Program, features_of, upkeep_of
from metaopt.native.linking import address_of, run_kernel
from metaopt.parameters import Values
from metaopt.problems.splits import Trial
from metaopt.solvers.interface import Budget
from metaopt.solvers.moses import languages, modelling
from metaopt.solvers.moses.climbing import GROWTH, climb
from metaopt.solvers.moses.enf import Formulas
from metaopt.solvers.moses.knobs import FEATURES, KINDS, RECORDS
from metaopt.solvers.moses.loops import run_moses
from metaopt.solvers.moses.metapopulation import offer
from metaopt.solvers.moses.population import breed, make_population
from metaopt.solvers.moses.representation import FRAGMENT_ROOM, represent
from metaopt.solvers.moses.scoring import FIRST_SLOTS, evaluate
from metaopt.solvers.moses.settings import PARAMETERS
from metaopt.solvers.moses.state import (
    ELITE,
    MAX_FLIPS,
    MAX_MOVES,
    MAX_PROGRAM,
    PARTS,
    STEPS_PER_PROGRAM,
    TEXT_ROOM,
    Cache,
    Deme,
    Exemplars,
)

MAX_CACHED = 1 << 24
MAX_POOL_BYTES = 2 << 30
_POLISHING = 3000
_SITES = 4 * MAX_PROGRAM
_BY_MOVE = (
    *("log", "fresh", "fresh_place", "kinds", "sites", "move_records", "plain_parts"),
    *("negated_parts", "knob_places", "knob_widths", "knob_firsts", "move_knobs", "move_starts"),
    *("move_sizes", "changed_at", "tried_at", "hints", "stamps", "is_pruned"),
)
_BY_SITE = ("site_firsts", "site_records", "site_depths", "site_sides", "site_bulks")


class Workspace:
    """Memory for runs on tasks of one kind. It owns everything that the blocks point to.

    It is large, but the system provides only the pages that a run touches.
    """

    def __init__(
        self, program: Program, values: Values, tasks: Sequence[languages.Task], budget: Budget
    ) -> None:
        amount, codes = budget.for_size(1), {p.name: p.code(values[p.name]) for p in PARAMETERS}
        address_of(run_moses)  # now, so that it is not timed
        self._code = compile_program(program, FEATURES)
        self._seconds = budget.seconds
        self._language = languages.language_for(tasks)
        words = len(self._language.wrong)
        by_work = budget.cost == "work"
        self._owned: dict[str, Any] = {
            "language": self._language,
            "cache": _cache(amount * (4 if by_work else 1)),
            "exemplars": _exemplars(codes, words),
            "features": Features(values=len(FEATURES) * MAX_MOVES),
        }
        steps = amount * STEPS_PER_PROGRAM * (1 if by_work else budget.work_cap)
        own = {name: code for name, code in codes.items() if name in Deme.__annotations__}
        self.deme = Deme(
            **own | self._owned,
            **dict.fromkeys(_BY_MOVE, MAX_MOVES + 1),
            **dict.fromkeys(_BY_SITE, _SITES),
            **dict.fromkeys(("best", "exemplar"), MAX_PROGRAM),
            **dict.fromkeys(("rewards", "counts"), RECORDS),
            operator=self._code.code.address,
            literals=self._code.literals,
            evaluate=address_of(evaluate),
            offer=address_of(offer),
            represent=address_of(represent),
            features_used=sum(1 << FEATURES.index(name) for name in set(features_of(program))),
            keeps_history=bool(upkeep_of(program)),
            keeps_tried=True,
            log_limit=MAX_FLIPS,
            evaluation_limit=UNLIMITED if by_work else amount,
            step_limit=min(steps, UNLIMITED),
            power_law=MAX_MOVES // 2 + 1,
            exemplar_wrong=words,
            moves_made=len(KINDS),
            linkage=PARTS * PARTS,
            base=TEXT_ROOM,
            fragments=FRAGMENT_ROOM,
            elite_fitness=ELITE,
            elite_lengths=ELITE,
            elite_moves=ELITE * MAX_FLIPS,
        )
        self.deme.pruning &= isinstance(self._language, Formulas)
        if values["optimiser"] == "hill-climbing":
            self.deme.optimise = address_of(climb)
        else:
            self._add_population(values, amount)

    def _add_population(self, values: Values, amount: int) -> None:
        largest = min(values["deme_size"] * MAX_MOVES**GROWTH, 4 * amount)
        self.population, self.model = make_population(
            max(int(largest), 2),
            MAX_MOVES,
            context=self.deme.address,
            score=address_of(modelling.score_knobs),
            mutate=address_of(modelling.mutate_knobs),
            breed=address_of(breed),
            learns_structure=values["optimiser"] == "hboa",
            model_share=values["model_share"],
            split_penalty=values["split_penalty"],
        )
        self.deme.optimise = address_of(modelling.model_deme)
        self.deme.population, self.deme.empty_sites = self.population.address, True

    def run(self, trial: Trial, seed: int, watcher: Watcher | None = None) -> Deme:
        deme = self.deme
        self._task = languages.load_task(self._language, trial.instance.problem)
        deme.seed, deme.fingerprint, deme.repeat = seed, trial.instance.fingerprint, trial.repeat
        # On observations, the shortest perfect formula is the likeliest to hold for new ones.
        deme.polishing = _POLISHING * getattr(trial.instance.problem, "noisy", False)
        deme.linkage[:] = 0
        with Stopwatch(deme, self._seconds, watcher, lambda: deme.best_errors) as self.stopwatch:
            run_kernel(run_moses, deme)
        return deme


def _cache(evaluations: int) -> Cache:
    capacity = min(evaluations + 1, MAX_CACHED)
    by_entry = dict.fromkeys(("keys", "errors", "epochs"), capacity)
    return Cache(capacity=capacity, slots=max(4 * capacity, FIRST_SLOTS), **by_entry)


def _exemplars(codes: Values, words: int) -> Exemplars:
    capacity = codes["exemplars"]
    if 8 * capacity * words > MAX_POOL_BYTES:
        raise InputError(f"so many exemplars would pass the limit of {MAX_POOL_BYTES >> 30} GiB")
    by_entry = ("merits", "errors", "complexities", "lengths", "rows", "weights")
    return Exemplars(
        capacity=capacity,
        dominance=codes["dominance"],
        choice=codes["exemplar_choice"],
        temperature=codes["temperature"],
        revisit_penalty=codes["revisit_penalty"],
        programs=capacity * MAX_PROGRAM,
        wrong=capacity * words,
        **dict.fromkeys(by_entry, capacity),
    )
