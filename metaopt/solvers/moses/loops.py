"""One MOSES run: choose an exemplar, build its deme, optimise it, and repeat."""

import math

from metaopt.native.intrinsics import call, call_for_float, call_for_int, clock_ticks
from metaopt.native.jit import inlined
from metaopt.native.random import keyed
from metaopt.solvers.moses.knobs import RECORDS
from metaopt.solvers.moses.metapopulation import choose_exemplar, forget_exemplars
from metaopt.solvers.moses.scoring import FIRST_SLOTS, resize_cache
from metaopt.solvers.moses.state import Deme

_MANY = 1 << 62


@inlined
def _start_afresh(deme: Deme) -> None:
    """Back to the empty program. The cache stays, so nothing is paid for twice."""
    forget_exemplars(deme.exemplars)
    deme.cache.epoch += 1
    deme.exemplar_length = deme.exemplar[0] = 0
    deme.record_errors, deme.record_at = _MANY, deme.evaluations


@inlined
def _score_exemplar(deme: Deme) -> None:
    language = deme.language
    deme.log_length = 0
    deme.exemplar_fitness = call_for_float(deme.evaluate, deme)
    if deme.keeps_history:
        if not deme.is_new:  # the cache does not keep behaviours
            call(language.score, language)
            deme.steps += language.work
        for word in range(language.case_words):
            deme.exemplar_wrong[word] = language.wrong[word]


def run_moses(deme: Deme) -> None:
    deme.random = keyed(keyed(deme.seed, deme.fingerprint), deme.repeat)
    deme.operator_random = keyed(deme.random, 1)
    deme.evaluations = deme.children = deme.steps = deme.is_over = 0
    deme.building_ticks = deme.reducing_ticks = deme.running_ticks = 0
    deme.pressure, deme.stagnation = 1.0, 0.0
    deme.all_ticks = -clock_ticks()
    deme.best_cost, deme.best_errors = math.inf, _MANY
    resize_cache(deme.cache, FIRST_SLOTS, 0)
    for record in range(RECORDS if deme.keeps_history else 0):
        deme.rewards[record] = deme.counts[record] = 0.0
    _start_afresh(deme)
    while True:
        deme.building_ticks -= clock_ticks()
        call(deme.represent, deme)
        deme.building_ticks += clock_ticks()
        _score_exemplar(deme)
        has_climbed = deme.move_count > 0 and call_for_int(deme.optimise, deme, deme.population)
        if deme.is_over:
            deme.all_ticks += clock_ticks()
            return
        if has_climbed:
            continue
        if not deme.exemplars.count or deme.evaluations - deme.record_at > deme.patience:
            _start_afresh(deme)
        else:
            choose_exemplar(deme)
