"""The Push3 language: run, trace and score programs."""

from metaopt.solvers.push.bench import Limits
from metaopt.solvers.push.running import Interpreter, Scores, score

__all__ = ["Interpreter", "Limits", "Scores", "score"]
