"""The outer loop's own settings as a space for Optuna. A trial is a short training."""

from dataclasses import replace

from optuna import Trial

from metaopt.experiments.evaluation import Candidate
from metaopt.parameters import Values
from metaopt.training.settings import PARAMETERS
from metaopt.training.trainer import Trainer
from metaopt.tuning.spaces import suggest

_GENERATIONS = 5  # of the first trial
_LINEAR_GP = {"search": ("linear-gp",)}
_CONDITIONS = {
    "search": {},
    "offspring": _LINEAR_GP,
    "outer_selection": _LINEAR_GP,
    "racing": _LINEAR_GP | {"outer_selection": ("tournament",)},
}


class OuterSpace:
    """Every trial evolves the same first population, with as many runs as the first trial made."""

    def __init__(self, trainer: Trainer, settings: Values, pinned: Values) -> None:
        self._trainer, self._settings = trainer, settings
        self._space = tuple(
            replace(each, when=_CONDITIONS[each.name])
            for each in PARAMETERS
            if each.name in _CONDITIONS and each.name not in pinned
        )
        self.starts = [{each.name: settings[each.name] for each in self._space}]
        self._allowance: int | None = None

    def candidate(self, trial: Trial) -> Candidate:
        search = self._trainer.new_search(suggest(trial, self._space, self._settings))
        if self._allowance is None:
            self._allowance = sum(self._trainer.advance(search) for _ in range(_GENERATIONS))
            return search.leaders[0]
        best, left = search.leaders[0], self._allowance
        while left > 0 and (left := left - self._trainer.advance(search)) >= 0:
            best = search.leaders[0]
        return best
