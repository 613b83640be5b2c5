"""Where compiled code is kept between runs."""

import hashlib
import logging
import os
import re
from functools import cache
from pathlib import Path

import numba
import platformdirs

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (metaopt[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_log = logging.getLogger("metaopt")


@cache
def _source(module: str) -> str | None:
    stem = _ROOT.joinpath(*module.split("."))
    files = [file for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.is_file()]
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
    """A folder for this exact source of some modules and of all that they import from the package.

    Numba checks only a kernel's own file, so it would run stale code after a helper changed.
    """
    modules = {*roots, "metaopt.native.jit"}
    while more := {each for known in modules for each in _imported_by(known)} - modules:
        modules |= more
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for name in sorted(modules):
        digest.update((_source(name) or "").encode())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("metaopt")
    folder = Path(root) / f"kernels-{digest.hexdigest()[:16]}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@cache
def announce_compiling() -> None:
    _log.info("Compiling kernels; later runs reuse them.")
