"""Which compiled code is still good: that of the same source, with all that it imports."""

import inspect
import re
import sys
from functools import cache
from pathlib import Path

import platformdirs

from metaopt.native.cache import folder_for

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (metaopt[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _source(module: str) -> str | None:
    stem = _ROOT.joinpath(*module.split("."))
    files = [file for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.is_file()]
    if not files and module.partition(".")[0] != "metaopt":  # a user's kind or family
        return inspect.getsource(sys.modules[module])
    return files[0].read_text("utf-8") if files else None


@cache
def _imported_by(module: str) -> frozenset[str]:
    found = set()
    for home, names in _IMPORT.findall(_source(module) or ""):
        for name in re.findall(r"\w+", names):
            found.add(f"{home}.{name}" if _source(f"{home}.{name}") else home)
    return frozenset(found)


@cache
def cache_folder(*roots: str) -> Path:
    """A folder for this exact source of some modules and all that they import from the package."""
    modules = {*roots, "metaopt.native.jit"}
    while more := {each for known in modules for each in _imported_by(known)} - modules:
        modules |= more
    sources = "".join(_source(name) or "" for name in sorted(modules))
    return folder_for(sources, platformdirs.user_cache_dir("metaopt"))
