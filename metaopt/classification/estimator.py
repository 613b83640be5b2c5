"""MOSES as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from metaopt.classification.fitting import fit_folds
from metaopt.classification.frames import as_cells, column_of, is_gap, reading_of
from metaopt.errors import InputError
from metaopt.experiments.cores import Cores
from metaopt.experiments.evaluation import Evaluator
from metaopt.operator_file import load_operator
from metaopt.parameters import checked
from metaopt.problems.classes import BUDGET
from metaopt.problems.columns import Column
from metaopt.problems.conditions import USUAL_CONDITIONS
from metaopt.problems.datasets import MAX_CLASSES, Dataset, check_recurring, numbered
from metaopt.solvers.interface import Budget
from metaopt.solvers.moses.families.classification import FAMILIES, NO_ROWS
from metaopt.solvers.moses.settings import USUAL_PARSIMONY
from metaopt.solvers.moses.solver import Moses
from metaopt.tuning.tuner import bound_candidate

(_TABLES,) = FAMILIES
_ANY_CELLS = {"dtype": None, "ensure_all_finite": False}


class MosesClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A short formula over conditions on the columns, which may hold numbers, text, dates
    and gaps.

    `budget` is the evaluations for each class but one, and `settings` holds any further parameters
    of `operator`. After `fit`, `formula_` is the text, in a data frame's column names, and `size_`
    its number of literals.
    """

    def __init__(
        self,
        budget: int = _TABLES.budget,
        conditions: int = USUAL_CONDITIONS,
        parsimony: float = USUAL_PARSIMONY,
        operator: str = Moses.usual_operator,
        settings: dict[str, Any] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.budget = budget
        self.conditions = conditions
        self.parsimony = parsimony
        self.operator = operator
        self.settings = settings
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        if y is not None and any(map(is_gap, np.asarray(y, object).ravel())):
            raise InputError("y contains NaN or another gap; every row needs its class")
        dtypes = list(X.dtypes) if hasattr(X, "columns") and hasattr(X, "dtypes") else None
        X, y = validate_data(self, as_cells(X), y, **_ANY_CELLS)
        check_classification_targets(y)
        labels, classes = numbered(y.tolist())
        if not 1 < len(classes) <= MAX_CLASSES:
            found = "only one class" if len(classes) == 1 else f"{len(classes):,} classes"
            raise InputError(f"y has {found}; it needs from 2 to {MAX_CLASSES}")
        self._read_types(X, dtypes or [None] * X.shape[1])
        data = Dataset(list(self._columns(X).values()), labels, list(map(str, classes)), "y")
        for column in data.columns:
            check_recurring(column, "X")
        solver, operator = Moses(_TABLES, 1), load_operator(self.operator)
        given = {
            "conditions": self.conditions,
            "parsimony": self.parsimony,
            **(self.settings or {}),
        }
        values = checked(solver.parameters + operator.constants, given)
        candidate = bound_candidate(solver, operator, solver.completed(values, operator))
        budget = Budget(BUDGET.check(self.budget), "evaluations")
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        (fit,) = fit_folds(
            data,
            [(np.arange(len(labels)), NO_ROWS)],
            lambda batches: Evaluator(solver, Cores(1)).solve(candidate, batches, budget, seed),
            values["conditions"],
            repeat=0,
        )
        self.classes_ = np.unique(y)
        self._labels = y[np.unique(labels, return_index=True)[1]]
        self._classifier = fit.classifier
        self.formula_, self.size_ = self._classifier.text, fit.size
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        X = validate_data(self, as_cells(X), reset=False, **_ANY_CELLS)
        labels: NDArray[Any] = self._labels[self._classifier.predict(self._columns(X), len(X))]
        return labels

    def _read_types(self, X: NDArray[Any], dtypes: list[Any]) -> None:
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(X.shape[1])])
        if len(set(names)) < len(names):
            raise InputError("X has several columns of the same name")
        self._readings = dict(zip(names, map(reading_of, names, X.T, dtypes), strict=True))

    def _columns(self, X: NDArray[Any]) -> dict[str, Column]:
        pairs = zip(self._readings.items(), X.T, strict=True)
        return {name: column_of(name, cells, reading) for (name, reading), cells in pairs}
