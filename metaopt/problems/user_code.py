"""A record of a user's class, by which a folder notices that it has been edited."""

import dis
import hashlib
import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from metaopt.problems.digests import Digester

_LIBRARY_FOLDERS = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    *(str(Path(__file__).parents[1]), "frozen", "built-in", "/proc", "/sys", "/dev"),
)
_LIBRARIES = ("<frozen", *(folder + os.sep for folder in _LIBRARY_FOLDERS))
_IMPORTED = (".py", ".pyc", ".nbi", ".nbc")
_watchers: list[set[str]] = []


def _is_users(file: str | None) -> bool:
    place = f"{file}{os.sep}"  # whole names only: /devel is not in /dev
    return bool(file) and not (place.startswith(_LIBRARIES) or "site-packages" in place)


def _is_users_module(module: object) -> bool:
    """A notebook's has no file, and neither has a folder without __init__.py."""
    folders = getattr(module, "__path__", ())
    is_main = getattr(module, "__name__", None) == "__main__"
    return is_main or _is_users(getattr(module, "__file__", None) or next(iter(folders), None))


class CodeRecord(Digester):
    """A digest for each given value, and for each variable that the user's code in them uses.

    It follows their functions, classes and modules, but not those of libraries.
    """

    def __init__(self, values: Mapping[str, Any]) -> None:
        super().__init__()
        self.variables: dict[str, Any] = dict(values)
        self.digests: dict[str, int] = {}
        while names := sorted(self.variables.keys() - self.digests.keys()):
            self.digests |= {name: self.number(self.variables[name]) for name in names}

    def described(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, ModuleType):
            return _members(value) if _is_users_module(value) else value.__name__
        if isinstance(value, type) and _is_users_module(sys.modules.get(value.__module__)):
            return self._class(value)
        if isinstance(value, property | cached_property):
            return value.fget if isinstance(value, property) else value.func
        # Methods, Numba's functions and those of functools.cache hold the one that they wrap.
        wrapped = getattr(value, "__func__", None) or getattr(value, "__wrapped__", None)
        if wrapped and not isinstance(value, type):
            return wrapped, getattr(value, "__self__", None)
        return super().described(value)

    def _class(self, kind: type) -> str:
        """It gets a digest of its own, since its objects may change as they run."""
        name = kind.__qualname__
        members = {
            key: one if hasattr(one, "__get__") else self._set_apart(f"{name}.{key}", one, set())
            for key, one in _members(kind).items()
        }
        self._set_apart(f"class {name}", (members, kind.__bases__), set())
        return name

    def _function(self, function: FunctionType) -> Any:
        code, captured = function.__code__, {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # it is still empty
                captured[name] = cell.cell_contents
        if not _is_users(code.co_filename):  # it may be a decorator's wrapper
            wrapped = [each for each in captured.values() if isinstance(each, FunctionType)]
            return function.__qualname__, wrapped, getattr(function, "registry", None)
        steps = [step for each in _codes(code) for step in dis.get_instructions(each)]
        used = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        captured |= {name: function.__globals__.get(name) for name in used}
        captured |= _imports(steps, function.__globals__) | vars(function)
        words = {name for each in _codes(code) for name in each.co_names}
        parts = {
            name: self._set_apart(f"{name} in {function.__qualname__}", value, words)
            for name, value in sorted(captured.items())
        }
        return code, function.__defaults__, function.__kwdefaults__, parts

    def _set_apart(self, name: str, value: Any, words: set[str]) -> Any:
        """Data gets a digest of its own. Of a module, what the function's `words` name counts."""
        if isinstance(value, ModuleType) and _is_users_module(value):
            members = _members(value).items()
            return {
                key: self._set_apart(f"{key} of {name}", one, words - {key})
                for key, one in members
                if key in words or ("getattr" in words and isinstance(one, FunctionType))
            }
        if callable(value) or isinstance(value, ModuleType):
            return value
        while self.variables.setdefault(name, value) is not value:  # closures may share a name
            name += "'"
        return None


def _members(holder: Any) -> dict[str, Any]:
    members = vars(holder).items()
    return {name: one for name, one in members if callable(one) or not name.startswith("__")}


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _imports(steps: list[dis.Instruction], scope: dict[str, Any]) -> dict[str, ModuleType]:
    """The user's modules that a function imports when it is called."""
    found = {}
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(Exception):  # it would fail in the function too, if that got so far
                spec = None if level.argval else find_spec(step.argval.partition(".")[0])
                if not spec or not spec.origin or _is_users(spec.origin):
                    module = __import__(step.argval, scope, None, names.argval or (), level.argval)
                    found[f"import {step.argval}"] = module
    return found


@cache
def _watch_opening() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _watchers and event == "open" and arguments[1] in ("r", "rb"):
            _watchers[-1].add(str(arguments[0]))

    sys.addaudithook(hook)


@contextmanager
def files_read() -> Iterator[dict[str, int]]:
    """Gives a digest for each of the user's data files that the block reads, once it has ended."""
    _watch_opening()
    digests: dict[str, int] = {}
    _watchers.append(set())
    try:
        yield digests
    finally:
        opened = _watchers.pop()
    for path in (Path(each).absolute() for each in sorted(opened)):
        if _is_users(str(path)) and path.suffix not in _IMPORTED and path.is_file():
            with path.open("rb") as file:
                digest = int.from_bytes(hashlib.file_digest(file, "sha256").digest()[:8])
            digests[f"the file {path.name}"] = digests.get(f"the file {path.name}", 0) ^ digest
