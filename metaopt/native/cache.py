"""Where compiled code is kept between runs, and how damaged files are kept out of use."""

import hashlib
import logging
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite
import numba
from llvmlite import binding as llvm

_CHECKSUM_BYTES = 32
_log = logging.getLogger("metaopt")


@cache
def _toolchain() -> str:
    """What compiled code depends on, since different machines may share one home folder."""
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


def folder_for(source: str, usual_root: str) -> Path:
    digest = hashlib.sha256(f"{_toolchain()} {source}".encode())
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or usual_root)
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
