"""Each test compiles in processes of its own, with a cache of its own."""

import os
import subprocess
import sys

from llvmlite import binding as llvm

from metaopt.native import cache, sources

# One kernel that is kept whole, and one piece of code that is linked from kept bitcode.
BOTH = """
import ctypes
from metaopt.machine.compiler import compile_program
from metaopt.native.linking import address_of
from metaopt.operator_file import parse_operator
from metaopt.kinds.bits.families.knapsack import slack
assert address_of(slack)
assert compile_program(parse_operator("PickAny 0\\nFlip 0", "").program).code.address
"""


def python(code, folder, **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder)} | variables
    code = f"import logging; logging.basicConfig(level='INFO')\n{code}"
    finished = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
    return finished


def test_damaged_files_are_compiled_again(tmp_path):
    assert "Compiling" in python(BOTH, tmp_path).stderr
    assert "Compiling" not in python(BOTH, tmp_path).stderr
    for suffix in ("o", "bc"):
        files = list(tmp_path.rglob(f"*.{suffix}"))
        assert files
        for file in files:
            file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
        assert "Compiling" in python(BOTH, tmp_path).stderr
    assert "Compiling" not in python(BOTH, tmp_path).stderr


def test_it_runs_where_nothing_can_be_kept(tmp_path):
    (tmp_path / "home").write_text("no folder can be made in a file")
    assert "Set NUMBA_CACHE_DIR" in python(BOTH, tmp_path / "home" / "cache").stderr


def test_unlike_processors_have_different_folders(tmp_path, monkeypatch):
    def folder():
        cache._toolchain.cache_clear()
        return sources.cache_folder.__wrapped__("metaopt.native.random")

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    with monkeypatch.context() as patch:
        patch.setattr(llvm, "get_host_cpu_name", lambda: "another")
        renamed = folder()
    with monkeypatch.context() as patch:
        features = llvm.get_host_cpu_features()
        features["sse2"] = not features.get("sse2")
        patch.setattr(llvm, "get_host_cpu_features", lambda: features)
        refitted = folder()
    assert len({renamed, refitted, folder()}) == 3


def test_the_linker_that_windows_has_gives_the_same_runs():
    code = """
import metaopt
from llvmlite import binding as llvm
from metaopt.native import linking
original = llvm.create_lljit_compiler
def create(machine, use_jit_link, **options):
    assert use_jit_link == linking._HAS_JIT_LINK
    return original(machine, use_jit_link=use_jit_link, **options)
llvm.create_lljit_compiler, linking._HAS_JIT_LINK = create, {}
print([run.solution for run in metaopt.solve("knapsack", "log-normal").runs])
"""
    usual = sources.cache_folder("metaopt.native.random").parent
    assert python(code.format(False), usual).stdout == python(code.format(True), usual).stdout
