"""Selection schemes and search drivers, each written once over a matrix of candidates by tests."""

from metaopt.selection.functions import (
    Interactions,
    cluster_objectives,
    cluster_tests,
    factorise,
    merit,
    pareto_merit,
    select,
)

__all__ = [
    "Interactions",
    "cluster_objectives",
    "cluster_tests",
    "factorise",
    "merit",
    "pareto_merit",
    "select",
]
