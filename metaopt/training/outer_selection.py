"""Choosing the outer loop's parents from a matrix of candidates by training instances."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.native.blocks import Float64s
from metaopt.selection import Interactions, select
from metaopt.selection.schemes import SCHEMES

TOURNAMENT = 3
_SAMPLE_RATE = 0.5
_MOST_RUNS = 32  # of each candidate


def choose_parents(
    race: Race, candidates: Sequence[Candidate], count: int, scheme: str
) -> tuple[list[Candidate], list[Candidate]]:
    """Parents, and all the candidates from best to worst by the runs that the scheme asked for.

    A scheme that skips runs gets more instances, so that every scheme costs about the same.
    """
    runs = min(max(race.affordable / len(candidates), 2), _MOST_RUNS)
    trials = race.pool.take(round(runs / (_SAMPLE_RATE if SCHEMES[scheme].plan else 1)))
    quality = np.full((len(candidates), len(trials)), np.nan)

    def run(wanted: NDArray[np.bool_]) -> Float64s:
        found = race.evaluator.score_some(candidates, trials, wanted, race.budget, race.seed)
        quality[wanted] = found["quality"]
        return np.asarray(found["quality"])

    chosen = select(
        Interactions((len(candidates), len(trials)), run),
        count,
        scheme,
        rng=race.rng,
        sizes=[len(candidate.program) for candidate in candidates],
        tournament_size=max(len(candidates) // TOURNAMENT, TOURNAMENT),
        sample_rate=_SAMPLE_RATE,
    )
    known = quality[:, ~np.isnan(quality).all(axis=0)]
    ranking = np.argsort(-np.nanmean(known - np.nanmedian(known, axis=0), axis=1), kind="stable")
    return [candidates[at] for at in chosen], [candidates[at] for at in ranking]
