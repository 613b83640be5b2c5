"""Short formulas that classify the rows of a table."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from metaopt.classification.estimator import MosesClassifier

__all__ = ["MosesClassifier"]


def __getattr__(name: str) -> Any:
    """scikit-learn takes a second to import, so it waits until it is needed."""
    if name != "MosesClassifier":
        raise AttributeError(name)
    from metaopt.classification.estimator import MosesClassifier

    return MosesClassifier
