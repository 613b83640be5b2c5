"""What an export needs besides `metaopt.native` in order to compile itself; compare `plain`."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any

import numba
from numba.extending import is_jitted
from numba.misc.appdirs import AppDirs

from metaopt.native.blocks import Block, setting_names
from metaopt.native.cache import folder_for
from metaopt.native.jit import COMPILE_LOCK
from metaopt.native.linking import Code, Effort, link

_loops: dict[object, Code] = {}


def _contents(code: CodeType) -> Iterator[str]:
    yield f"{code.co_code!r} {code.co_names} {code.co_varnames}"
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _contents(each)
        else:
            yield repr(sorted(map(repr, each)) if isinstance(each, frozenset) else each)


@cache
def _own_folder() -> Path:
    return folder_for("".join(_contents(globals()["THIS_FILE"])), AppDirs("metaopt").user_cache_dir)


def cache_folder(*modules: str) -> Path:
    return _own_folder()


def reference(block: Block) -> int:
    return block.address


def size_of(block: Block) -> int:
    return block.words.nbytes


def with_arrays(member: Block) -> Block:
    return member


@cache
def ignoring_instance(objective: Any) -> Any:
    def score(solution: Any, _: Any) -> Any:
        return objective(solution)

    return numba.njit(score) if is_jitted(objective) else score


def run_loop(operator: Any, parts: Any, linked: Any, batch: Any, search: Any) -> None:
    entry, text, functions, literals = operator["assembly"]
    settings = search.settings() | batch.settings() | parts["problem"].settings()
    for block, given in ((search, parts["kernels"]), (parts["problem"], linked)):
        settings |= {setting_names(type(block))[role]: one for role, one in given.items()}
    settings[setting_names(type(batch))["operator"]] = entry
    with COMPILE_LOCK:
        if (key := tuple(settings.items())) not in _loops:
            parts = operator["loop"], text, functions, settings
            _loops[key] = link(*parts, effort=Effort.FULL, lasting=True)
    batch.literals = literals.ctypes.data
    _loops[key].run(batch, search)
