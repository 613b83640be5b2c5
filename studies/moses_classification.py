"""10 x 10-fold accuracy of MOSES, Push, an SVM and a decision tree, all on the same folds.

python studies/moses_classification.py TABLE.csv...

Each table's last column is its class. The SVM and the tree have scikit-learn's defaults, except
that the kernel is linear where there are more columns than rows.
"""

import sys
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import metaopt
from metaopt.classification.fitting import stratified_folds

SEED, REPEATS, FOLDS = 2027, 10, 10
VOTE = {"settings": {"votes": 101}, "budget": 10_000}  # on the wide tables


def ours(path, target, solver, **more):
    options = {"target": target, "solver": solver, "seed": SEED, "jobs": 1, **more}
    result = metaopt.solve(path, runs=REPEATS, **options)
    size = fmean(run.fold_size for run in result.runs)
    return f"{result.cross_validated_accuracy:.1%} ({size:.1f})", result.runs[0]


def theirs(table):
    """Categories, gaps among them, are one-hot coded. Scales are learnt inside each fold."""
    inputs, labels = table.iloc[:, :-1], pd.factorize(table.iloc[:, -1])[0]
    coded = pd.get_dummies(inputs, dummy_na=inputs.isna().any(axis=None)).to_numpy(float)
    kernel = "linear" if inputs.shape[1] > len(inputs) else "rbf"
    svm = make_pipeline(StandardScaler(), SVC(kernel=kernel))
    right, splits = np.zeros(2), []
    for repeat in range(REPEATS):
        for training, test in stratified_folds(labels, FOLDS, SEED, repeat):
            tree = DecisionTreeClassifier(random_state=0)
            for at, model in enumerate((svm, tree)):
                model.fit(coded[training], labels[training])
                right[at] += (model.predict(coded[test]) == labels[test]).sum()
            splits.append(tree.get_n_leaves() - 1)
    shares = right / (REPEATS * len(labels))
    return f"{shares[0]:.1%}", f"{shares[1]:.1%} ({fmean(splits):.1f})"


if __name__ == "__main__":
    print("table | commonest class | MOSES (literals) | Push (points) | SVM | tree (splits)")
    for file in map(Path, sys.argv[1:]):
        frame = pd.read_csv(file)
        (moses, run), (push, _) = (
            ours(file, frame.columns[-1], each) for each in ("moses", "push")
        )
        print(file.stem, f"{run.majority_share:.1%}", moses, push, *theirs(frame), sep=" | ")
        print(f"    {run.solution}", flush=True)
        if len(frame) < frame.shape[1] * 2:
            print("    by a vote:", ours(file, frame.columns[-1], "moses", **VOTE)[0])
