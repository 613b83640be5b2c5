"""Where compiled code is kept between runs, and how damaged files are kept out of use."""

import hashlib
import inspect
import logging
import os
import re
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite
import numba
import platformdirs
from llvmlite import binding as llvm

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (metaopt[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_CHECKSUM_BYTES = 32
_log = logging.getLogger("metaopt")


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
def _toolchain() -> str:
    """Unlike machines and environments may share one home folder."""
    processor = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__
    return f"{sys.platform} {processor} {versions} {numba.config.BOUNDSCHECK}"


@cache
def _scratch(unwritable: Path) -> tempfile.TemporaryDirectory[str]:
    _log.warning(
        f"Compiled code cannot be kept in {unwritable}, so every run compiles again. "
        "Set NUMBA_CACHE_DIR to a folder that can be written to."
    )
    return tempfile.TemporaryDirectory(prefix="metaopt-")


@cache
def cache_folder(*roots: str) -> Path:
    """A folder for this exact source of some modules and all that they import from the package."""
    modules = {*roots, "metaopt.native.jit"}
    while more := {each for known in modules for each in _imported_by(known)} - modules:
        modules |= more
    digest = hashlib.sha256(_toolchain().encode())
    for name in sorted(modules):
        digest.update((_source(name) or "").encode())
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("metaopt"))
    folder = root / f"kernels-{digest.hexdigest()[:16]}"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        folder = Path(_scratch(root).name) / folder.name
        folder.mkdir(exist_ok=True)
    return folder


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def kept(file: Path, build: Callable[[], bytes]) -> bytes:
    """The file's content, which is built unless it is there and whole.

    LLVM aborts the process on damaged code, so a checksum follows the content.
    """
    with suppress(FileNotFoundError):
        stored = file.read_bytes()
        if _checksum(stored[:-_CHECKSUM_BYTES]) == stored[-_CHECKSUM_BYTES:]:
            return stored[:-_CHECKSUM_BYTES]
    _announce_compiling()
    content = build()
    draft = file.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
    draft.write_bytes(content + _checksum(content))
    draft.replace(file)
    return content


@cache
def _announce_compiling() -> None:
    _log.info("Compiling kernels; later runs reuse them.")
