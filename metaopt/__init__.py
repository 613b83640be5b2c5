"""Design a search operator for a class of problems, and test it on unseen instances."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from metaopt.errors import InputError as InputError

if TYPE_CHECKING:
    from metaopt.classification.estimator import MosesClassifier as MosesClassifier
    from metaopt.commands.contents import contents as contents
    from metaopt.commands.dashboard import dashboard as dashboard
    from metaopt.commands.explain import explain as explain
    from metaopt.commands.export import export as export
    from metaopt.commands.run import run as run
    from metaopt.commands.solve import solve as solve
    from metaopt.commands.train import train as train
    from metaopt.commands.tune import tune as tune
    from metaopt.commands.validate import validate as validate
    from metaopt.kinds.bits.linear_model import BinaryProgram as BinaryProgram
    from metaopt.problems.user_class import UserClass as UserClass

# Each is imported on first use, so that a command loads only what it needs.
_HOMES = {
    "UserClass": "problems.user_class",
    "MosesClassifier": "classification.estimator",
    "BinaryProgram": "kinds.bits.linear_model",
} | {
    verb: f"commands.{verb}"
    for verb in (
        "contents",
        "dashboard",
        "explain",
        "export",
        "run",
        "solve",
        "train",
        "tune",
        "validate",
    )
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'metaopt' has no attribute {name!r}")
    return getattr(import_module(f"metaopt.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return ["InputError", *_HOMES]
