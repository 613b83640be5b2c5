"""Whole modules as parts of an export: the plain layer under its kernels, and the native one."""

import ast
import inspect
import textwrap
from collections.abc import Sequence
from functools import cache
from types import ModuleType

from metaopt.exporting import compiled, plain
from metaopt.native import blocks, callbacks, holding, intrinsics, jit, lanes, linking, replicas
from metaopt.native import cache as kept_code
from metaopt.problems import binding, callers

PLAIN = (callers, plain)
_NATIVE = (
    blocks,
    jit,
    intrinsics,
    lanes,
    kept_code,
    linking,
    holding,
    replicas,
    callbacks,
    binding,
    compiled,
)


def _statements(module: ModuleType) -> list[ast.stmt]:
    """Without its docstring. What it imports from the package is in the same scope."""
    _, *body = ast.parse(inspect.getsource(module)).body
    return [each for each in body if not getattr(each, "module", "").startswith("metaopt")]


def _is_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _joined(modules: Sequence[ModuleType]) -> tuple[set[str], list[ast.stmt]]:
    statements = [each for module in modules for each in _statements(module)]
    imports = {ast.unparse(each) for each in statements if _is_import(each)}
    return imports, [each for each in statements if not _is_import(each)]


def _defined(statements: Sequence[ast.stmt]) -> set[str]:
    targets = [target for each in statements for target in getattr(each, "targets", ())]
    names = {node.id for each in targets for node in ast.walk(each) if isinstance(node, ast.Name)}
    return names | {each.name for each in statements if hasattr(each, "name")}


@cache
def plain_layer() -> tuple[set[str], set[str], str]:
    """Its imports, the names that it defines, and the rest of its source."""
    imports, statements = _joined(PLAIN)
    return imports, _defined(statements), "\n\n\n".join(map(ast.unparse, statements))


@cache
def native_layer() -> str:
    """A function that gives what is to replace the plain layer's definitions."""
    imports, statements = _joined(_NATIVE)
    twins = sorted(_defined(statements) & plain_layer()[1])
    ending = f"return dict({', '.join(f'{name}={name}' for name in twins)})"
    body = "\n\n".join(["\n".join(sorted(imports)), *map(ast.unparse, statements), ending])
    return "def native_layer():\n" + textwrap.indent(body, "    ")
