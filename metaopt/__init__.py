"""Design a search operator for a class of problems, and test it on unseen instances."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from metaopt.errors import InputError as InputError

if TYPE_CHECKING:
    from metaopt.commands.contents import contents as contents
    from metaopt.commands.explain import explain as explain
    from metaopt.commands.solve import solve as solve
    from metaopt.commands.train import train as train
    from metaopt.commands.validate import validate as validate

# Each is imported on first use, so that a command loads only what it needs.
_VERBS = ("contents", "explain", "solve", "train", "validate")


def __getattr__(name: str) -> Any:
    if name not in _VERBS:
        raise AttributeError(f"module 'metaopt' has no attribute {name!r}")
    return getattr(import_module(f"metaopt.commands.{name}"), name)


def __dir__() -> list[str]:
    return ["InputError", *_VERBS]
