"""Regression against scikit-learn's linear model, on ten random splits of a table.

python studies/regression.py TABLE.csv TARGET
"""

import logging
import sys

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split

import metaopt

SPLITS, MOST_CATEGORIES = 10, 20


def linear_rmse(training, test, target):
    """With the training rows' medians in gaps, and a column for each category."""
    texts = training.select_dtypes(exclude="number").nunique()
    both = pd.concat([training, test]).drop(columns=[target, *texts.index[texts > MOST_CATEGORIES]])
    coded, cut = pd.get_dummies(both.fillna(training.median(numeric_only=True))), len(training)
    model = LinearRegression().fit(coded[:cut], training[target])
    return root_mean_squared_error(test[target], model.predict(coded[cut:]))


if __name__ == "__main__":
    logging.disable()
    table, target, rows = pd.read_csv(sys.argv[1]), sys.argv[2], []
    for seed in range(SPLITS):
        training, test = train_test_split(table, random_state=seed + 1)
        (run,) = metaopt.solve(training, test=test, target=target, seed=seed).runs
        rows.append((run.test_error, linear_rmse(training, test, target), run.seconds))
    own, linear, seconds = np.array(rows).T
    print(
        f"test RMSE {own.mean():.3f} against {linear.mean():.3f}; worst {own.max():.3f};", end=" "
    )
    print(f"lower on {(own < linear).sum()} of {SPLITS} splits; {seconds.mean():.1f} s a run")
