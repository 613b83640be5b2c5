"""Where compiled code is kept between runs, and how damaged files are kept out of use."""

import hashlib
import logging
import os
import re
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import llvmlite
import numba
import platformdirs
from llvmlite import binding as llvm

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
    """A folder for this exact source of some modules and of all that they import from the package.

    Numba checks only a kernel's own file, so it would run stale code after a helper changed.
    """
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


def _seal_of(file: Path) -> Path:
    return file.with_name(f"{file.name}.sum")


def _is_intact(file: Path) -> bool:
    """LLVM aborts the process on damaged code, so a file is checked before it is loaded."""
    try:
        return _seal_of(file).read_bytes() == _checksum(file.read_bytes())
    except FileNotFoundError:
        return False


def kept(file: Path, build: Callable[[], bytes]) -> bytes:
    """The file's content, which is built unless it is there and whole."""
    if _is_intact(file):
        return file.read_bytes()
    _announce_compiling()
    content = build()
    draft = file.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
    draft.write_bytes(content)
    draft.replace(file)
    _seal_of(file).write_bytes(_checksum(content))
    return content


@contextmanager
def guarding_numba_files(folder: Path, stem: str) -> Iterator[None]:
    """Around Numba's loading or compiling of one kernel. It compiles what has been removed."""
    pattern = f"*/{stem}-*.nb[ic]"
    found = {file: _is_intact(file) for file in folder.glob(pattern)}
    if not (found and all(found.values())):
        _announce_compiling()
        for file in found:
            file.unlink(missing_ok=True)
    yield
    for file in folder.glob(pattern):
        with suppress(FileNotFoundError):  # another process has just removed it
            if not _is_intact(file):
                _seal_of(file).write_bytes(_checksum(file.read_bytes()))


@cache
def _announce_compiling() -> None:
    _log.info("Compiling kernels; later runs reuse them.")
