"""Array helpers for the families' models. Exported operators carry them along."""

from typing import Any

import numpy as np


def ranks(values: Any) -> Any:
    """Each value's rank, from -1 for the lowest to 1 for the highest; equal values share theirs."""
    counts, found = np.unique(values, return_counts=True)[1], np.empty(len(values))
    middles = (2 * np.cumsum(counts) - counts - len(values)) / max(len(values) - 1, 1)
    found[np.argsort(values)] = middles.repeat(counts)
    return found


def squashed(values: Any) -> Any:
    """The values in -1..1, keeping their signs and, near 0, their proportions."""
    return np.tanh(values / (np.abs(values).mean() or 1.0))


def grouped(keys: Any, groups: int) -> tuple[Any, Any]:
    """The order that sorts `keys`, and where each key's group starts in it."""
    starts = np.concatenate([[0], np.cumsum(np.bincount(keys, minlength=groups))])
    return np.argsort(keys, kind="stable"), starts


def in_order(feature: Any) -> tuple[Any, Any, Any]:
    """A feature's values, its positions from the highest value down, and each position's rank."""
    values = np.asarray(feature, np.float32)
    ranked, rank_of = np.argsort(-values, kind="stable"), np.empty(len(values), np.int32)
    rank_of[ranked] = np.arange(len(values))
    return values, ranked, rank_of
