"""MOSES as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from metaopt.classification.fitting import Fit, fit_folds, with_repeats
from metaopt.classification.frames import as_cells, column_of, is_gap, reading_of
from metaopt.classification.sampling import balancing_weights, repeated
from metaopt.errors import InputError
from metaopt.experiments.cores import Cores
from metaopt.experiments.evaluation import Evaluator
from metaopt.native.blocks import Float64s, Int64s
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
_LEAD = 1.001  # an answer's chance is at least this many times any other class's
_ANY_CELLS = {"dtype": None, "ensure_all_finite": False}


def _in_order_of_values(columns: list[Column], labels: Int64s) -> Int64s:
    """The rows sorted by their cells, so that the order in which they came changes nothing."""
    keys = [each.values if each.is_numeric else each.values.astype(str) for each in columns]
    return np.lexsort([labels, *keys])


def _chances(fit: Fit, repeats: float) -> Float64s:
    """The chance of each class, given each answer. By Laplace's rule, so that none is 0."""
    data, count = fit.data, len(fit.data.classes)
    answers = fit.classifier.predict({each.name: each for each in data.columns}, len(data.labels))
    rows = np.full((count, count), 1 / count)
    np.add.at(rows, (answers, data.labels), 1 / repeats)
    # The answer itself is always the likeliest.
    np.fill_diagonal(
        rows, np.maximum(rows.diagonal(), (rows - np.diag(rows.diagonal())).max(axis=1) * _LEAD)
    )
    return np.asarray(rows / rows.sum(axis=1, keepdims=True))


class MosesClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A short formula over conditions on the columns, which may hold numbers, text, dates
    and gaps.

    `budget` is the evaluations for each class but one, and `settings` holds any further parameters
    of `operator`. With several `votes`, so many classifiers are fitted, each to other rows.
    `class_weight` is None, "balanced" or a dict. After `fit`, `formula_` is the text, in a data
    frame's column names, and `size_` its number of literals.
    """

    def __init__(
        self,
        budget: int = _TABLES.budget,
        conditions: int = USUAL_CONDITIONS,
        parsimony: float = USUAL_PARSIMONY,
        operator: str = Moses.usual_operator,
        settings: dict[str, Any] | None = None,
        random_state: Any = 0,
        votes: int = 1,
        class_weight: Any = None,
    ) -> None:
        self.budget = budget
        self.conditions = conditions
        self.parsimony = parsimony
        self.operator = operator
        self.settings = settings
        self.random_state = random_state
        self.votes = votes
        self.class_weight = class_weight

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if y is not None and any(map(is_gap, np.asarray(y, object).ravel())):
            raise InputError("y contains NaN or another gap; every row needs its class")
        dtypes = list(X.dtypes) if hasattr(X, "columns") and hasattr(X, "dtypes") else None
        X, y = validate_data(self, as_cells(X), y, **_ANY_CELLS)
        check_classification_targets(y)
        self.classes_, ranks = np.unique(y, return_inverse=True)
        if not 1 < (count := len(self.classes_)) <= MAX_CLASSES:
            found = "only one class" if count == 1 else f"{count:,} classes"
            raise InputError(f"y has {found}; it needs from 2 to {MAX_CLASSES}")
        self._read_types(X, dtypes or [None] * X.shape[1])
        columns = list(self._columns(X).values())
        for column in columns:
            check_recurring(column, "X")
        order = _in_order_of_values(columns, ranks)
        weights = self._weights(y, ranks, sample_weight)[order]
        rows, repeats = repeated(order, ranks[order], weights)
        labels, present = numbered(ranks[rows].tolist())
        self._ranks = np.array(present)
        names = [str(each) for each in self.classes_[self._ranks]]
        fit = self._fitted(
            Dataset([one.rows(rows) for one in columns], labels, names, "y"), repeats
        )
        self._classifier, self.formula_, self.size_ = fit.classifier, fit.classifier.text, fit.size
        self._chances = _chances(fit, repeats) if len(fit.voters) == 1 else np.eye(len(names))
        return self

    def _weights(self, y: Any, ranks: Int64s, sample_weight: Any) -> Float64s:
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
        weights = np.full(len(y), weights) if weights.ndim == 0 else weights
        if weights.shape != y.shape or not (np.isfinite(weights) & (weights >= 0)).all():
            raise InputError("sample_weight needs a number of at least 0 for each row")
        if self.class_weight == "balanced" and weights.any():
            weights = balancing_weights(ranks, weights)
        elif self.class_weight != "balanced":
            weights = weights * compute_sample_weight(self.class_weight, y)
        if not weights.any() or weights.min() < 0:
            raise InputError("weights cannot be negative, and cannot all be zero")
        return weights

    def _fitted(self, data: Dataset, repeats: float) -> Fit:
        solver, operator = Moses(_TABLES, 1), load_operator(self.operator)
        given = {name: getattr(self, name) for name in ("conditions", "parsimony", "votes")}
        values = checked(solver.parameters + operator.constants, given | (self.settings or {}))
        if "class_weight" in values:
            raise InputError("give class_weight as a parameter of its own, not in settings")
        candidate = bound_candidate(solver, operator, solver.completed(values, operator))
        candidate = with_repeats(candidate, repeats)
        budget = Budget(BUDGET.check(self.budget), "evaluations")
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        (fit,) = fit_folds(
            data,
            [(np.arange(len(data.labels)), NO_ROWS)],
            lambda batches: Evaluator(solver, Cores(1)).solve(candidate, batches, budget, seed),
            values,
            seed,
            repeat=0,
        )
        return fit

    def predict_proba(self, X: Any) -> Float64s:
        """The shares of the votes. For one formula, the shares of the classes among the training
        rows to which it gives the same answer."""
        check_is_fitted(self)
        X = validate_data(self, as_cells(X), reset=False, **_ANY_CELLS)
        chances = np.zeros((len(X), len(self.classes_)))
        chances[:, self._ranks] = self._classifier.shares(self._columns(X), len(X)) @ self._chances
        return chances

    def predict(self, X: Any) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def _read_types(self, X: NDArray[Any], dtypes: list[Any]) -> None:
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(X.shape[1])])
        if len(set(names)) < len(names):
            raise InputError("X has several columns of the same name")
        self._readings = dict(zip(names, map(reading_of, names, X.T, dtypes), strict=True))

    def _columns(self, X: NDArray[Any]) -> dict[str, Column]:
        pairs = zip(self._readings.items(), X.T, strict=True)
        return {name: column_of(name, cells, reading) for (name, reading), cells in pairs}
