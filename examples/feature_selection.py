"""A class of your own with a dear objective: choosing the columns for a scikit-learn model.

metaopt train examples/feature_selection.py:problem --max-evaluations 50000
"""

from sklearn.datasets import make_classification
from sklearn.feature_selection import f_classif
from sklearn.neighbors import KNeighborsClassifier

import metaopt

COLUMNS, ROWS = 30, 300


def sample(rng):
    return make_classification(ROWS, COLUMNS, n_informative=6, random_state=rng.integers(2**31))


def accuracy(chosen, instance):
    """On the second half of the rows, less a little for each column."""
    if not chosen.any():
        return 0.0
    table, classes, half = instance[0][:, chosen == 1], instance[1], ROWS // 2
    model = KNeighborsClassifier(algorithm="brute").fit(table[:half], classes[:half])
    return model.score(table[half:], classes[half:]) - 0.002 * chosen.sum()


problem = metaopt.UserClass(
    size=COLUMNS,
    sample=sample,
    objective=accuracy,
    features=lambda instance: {"relevance": f_classif(*instance)[0]},
)
