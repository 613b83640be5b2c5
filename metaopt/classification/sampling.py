"""Which rows and columns a formula is fitted to. A row's weight is how often it is repeated."""

from dataclasses import replace

import numpy as np

from metaopt.native.blocks import Float64s, Int64s
from metaopt.problems.datasets import Dataset

# Repeats may bring a table to so many rows, or to so many times its own if that is more.
_MOST_ROWS, _MOST_GROWTH = 20_000, 4
_RESOLUTION = 4  # repeats of the lightest row, where weights are not whole
_COLUMNS_PER_ROOT = 3  # a voter sees so many times the root of a wide table's columns


def balancing_weights(labels: Int64s, weights: Float64s) -> Float64s:
    """So that each class weighs the same, and all together what they did."""
    totals = np.bincount(labels, weights)
    shares = totals.sum() / np.count_nonzero(totals) / np.where(totals, totals, 1)
    return np.asarray(weights * shares[labels])


def repeated(rows: Int64s, labels: Int64s, weights: Float64s) -> tuple[Int64s, float]:
    """The rows in proportion to their weights, and the repeats that a weight of 1 gives.

    What rounding takes from one row goes to the next of its class.
    """
    most = max(_MOST_ROWS, _MOST_GROWTH * len(rows))
    scale = _RESOLUTION / weights[weights > 0].min() if (weights % 1).any() else 1.0
    scale, order = min(scale, most / weights.sum()), np.argsort(labels, kind="stable")
    counts = np.empty(len(rows), np.int64)
    counts[order] = np.diff(np.round(scale * weights[order].cumsum()), prepend=0)
    return rows.repeat(counts), float(scale)


def resampled(data: Dataset, rows: Int64s, rng: np.random.Generator) -> tuple[Dataset, Int64s]:
    """For one voter: a bootstrap of each class, and a few of the columns if the table is wide."""
    groups = (rows[data.labels[rows] == label] for label in np.unique(data.labels[rows]))
    rows = np.sort(np.concatenate([rng.choice(group, len(group)) for group in groups]))
    count = len(data.columns)
    if 2 * count < len(set(rows.tolist())):
        return data, rows
    kept = rng.permutation(count)[: round(_COLUMNS_PER_ROOT * count**0.5)]
    return replace(data, columns=[data.columns[at] for at in kept]), rows
