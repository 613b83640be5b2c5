"""MOSES as a scikit-learn classifier."""

from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from metaopt.classification.fitting import fit_folds
from metaopt.errors import InputError
from metaopt.evaluation import Evaluator
from metaopt.operator_file import load_operator
from metaopt.parameters import checked
from metaopt.problems.classes import BUDGET
from metaopt.problems.conditions import USUAL_CONDITIONS
from metaopt.problems.datasets import MAX_CLASSES, Column, Dataset, number_text, numbered
from metaopt.problems.families.classification import FAMILIES, NO_ROWS
from metaopt.running.cores import Cores
from metaopt.solvers.interface import Budget
from metaopt.solvers.moses.settings import USUAL_PARSIMONY
from metaopt.solvers.moses.solver import Moses
from metaopt.tuning.tuner import bound_candidate

(_TABLES,) = FAMILIES
_ANY_CELLS = {"dtype": None, "ensure_all_finite": False}


class MosesClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A short formula over conditions on the columns, which may hold numbers, text and gaps.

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
        X, y = validate_data(self, _uniform(X), y, **_ANY_CELLS)
        check_classification_targets(y)
        labels, classes = numbered(y.tolist())
        if not 1 < len(classes) <= MAX_CLASSES:
            found = "only one class" if len(classes) == 1 else f"{len(classes):,} classes"
            raise InputError(f"y has {found}; it needs from 2 to {MAX_CLASSES}")
        data = Dataset(list(self._columns(X).values()), labels, list(map(str, classes)), "y")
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
        X = validate_data(self, _uniform(X), reset=False, **_ANY_CELLS)
        labels: NDArray[Any] = self._labels[self._classifier.predict(self._columns(X), len(X))]
        return labels

    def _columns(self, X: NDArray[Any]) -> dict[str, Column]:
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(X.shape[1])])
        if len(set(names)) < len(names):
            raise InputError("X has several columns of the same name")
        return {name: _column(name, cells) for name, cells in zip(names, X.T, strict=True)}


def _uniform(X: Any) -> Any:
    """NumPy would turn a list's numbers into text if any cell were text."""
    if hasattr(X, "astype") and hasattr(X, "columns"):
        return X.astype(object)
    return np.array(X, object) if isinstance(X, list) else X


def _column(name: str, cells: NDArray[Any]) -> Column:
    if cells.dtype.kind in "biuf":
        column = Column(name, cells.astype(float), np.empty(0, object))
    else:
        texts = [number_text(float(cell)) if _is_number(cell) else _text(cell) for cell in cells]
        column = Column.of(name, texts, _number)
    if np.isinf(column.numbers).any():
        raise InputError(f"column {name} of X contains infinity")
    return column


def _is_number(cell: object) -> bool:
    return isinstance(cell, Real | np.bool_)


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).strip()


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
