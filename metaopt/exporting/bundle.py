"""The source of functions and classes with all that they name, as one module of plain Python."""

import ast
import inspect
import sys
from collections.abc import Collection
from types import ModuleType
from typing import Annotated, Any

from metaopt.exporting import layers
from metaopt.native.blocks import Block

_MARKS = ("property", "method", "cache", "inlined", "outlined", "rare", "summing")
_PLAIN_HOMES = ("metaopt.native", "metaopt.errors", "metaopt.problems.binding")
_PLAIN_HOMES += tuple(module.__name__ for module in layers.PLAIN)  # type: ignore[assignment]


class _ForExport(ast.NodeTransformer):
    """Drops prices, the branches of settings that are off, and types that no kernel needs."""

    def __init__(self, off: Collection[str], scope: dict[str, Any]) -> None:
        self._off, self._scope = off, scope

    def _is_off(self, test: ast.expr) -> bool:
        if isinstance(test, ast.BoolOp):
            return (any if isinstance(test.op, ast.And) else all)(map(self._is_off, test.values))
        return isinstance(test, ast.Attribute) and test.attr in self._off

    def generic_visit(self, node: ast.AST) -> Any:
        node = super().generic_visit(node)
        if getattr(node, "body", None) == []:
            node.body = [ast.Pass()]  # type: ignore[attr-defined]
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        marks = [each for each in node.decorator_list if ast.unparse(each).endswith(_MARKS)]
        arguments = [each for each in ast.walk(node.args) if isinstance(each, ast.arg)]
        hints = [node.returns, *(each.annotation for each in arguments)]
        if marks or not all(map(self._is_native_type, hints)):
            node.returns = None
            for argument in arguments:
                argument.annotation = None
        node.decorator_list = marks
        return self.generic_visit(node)

    def _is_native_type(self, hint: ast.expr | None) -> bool:
        name = ast.unparse(hint) if hint else ""
        return name in ("int", "float", "None") or _is_block(self._scope.get(name))

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        return node.value and self.visit(ast.Assign([node.target], node.value, lineno=0))

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        return None if getattr(node.target, "attr", "") == "steps" else self.generic_visit(node)

    def visit_If(self, node: ast.If) -> Any:
        if not self._is_off(node.test):
            return self.generic_visit(node)
        return super().generic_visit(ast.Module(node.orelse, [])).body  # type: ignore[attr-defined]

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        return self.visit(node.orelse) if self._is_off(node.test) else self.generic_visit(node)

    def visit_For(self, node: ast.For) -> Any:
        node = self.generic_visit(node)
        return None if ast.unparse(node.iter) == "range(0)" else node


class _Unqualified(ast.NodeTransformer):
    """Turns `module.name` into a plain name in the scope, for this package's modules."""

    def __init__(self, scope: dict[str, Any]) -> None:
        self._scope = scope

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        home = self._scope.get(getattr(node.value, "id", ""))
        if not (isinstance(home, ModuleType) and home.__name__.startswith("metaopt")):
            return self.generic_visit(node)
        name = ast.unparse(node).replace(".", "_")
        self._scope[name] = getattr(home, node.attr)
        return ast.Name(name, ast.Load())


class Bundle:
    """`off` names the settings that are always 0. `taken` holds names that the file uses itself."""

    def __init__(self, off: Collection[str], taken: Collection[str]) -> None:
        self._off, (imports, self._given, _) = off, layers.plain_layer()
        self._names: dict[int, str] = {}  # by the id of what they stand for
        self._owners: dict[str, Any] = dict.fromkeys({*self._given, *taken}, object())
        self._owners |= {
            name: one
            for each in layers.PLAIN
            for name, one in vars(each).items()
            if inspect.ismodule(one)
        }
        self.imports, self._constants, self._definitions = set(imports), list[str](), list[str]()

    @property
    def source(self) -> str:
        return "\n\n\n".join(["\n".join(self._constants), *self._definitions]) + "\n"

    def add(self, thing: Any, name: str = "") -> str:
        """Gives its name in the bundle."""
        thing = inspect.unwrap(thing) if callable(thing) else thing
        name = name or thing.__name__
        if name in self._given and not _is_own(thing):
            return name
        is_defined = inspect.isfunction(thing) or inspect.isclass(thing)
        if is_defined and id(thing) in self._names:
            return self._names[id(thing)]
        while self._owners.setdefault(name, thing) is not thing:
            if not is_defined and repr(self._owners[name]) == repr(thing):
                return name
            name += "_"
        alias = f" as {name}" * (name != getattr(thing, "__name__", name))
        if isinstance(thing, ModuleType):
            self.imports.add(f"import {thing.__name__}{alias}")
        elif thing is Annotated:  # which is no class from Python 3.13 on
            self.imports.add(f"from typing import Annotated{alias}")
        elif not is_defined:
            self._add_constant(name, thing)
        elif not thing.__module__.startswith("metaopt"):
            self.imports.add(f"from {thing.__module__} import {thing.__name__}{alias}")
        else:
            self._names[id(thing)] = name
            self._define(name, thing)
        return name

    def _add_constant(self, name: str, value: Any) -> None:
        if (line := f"{name} = {value!r}") not in self._constants:
            self._constants.append(line)

    def _define(self, name: str, thing: Any) -> None:
        tree: Any = ast.parse(inspect.getsource(thing)).body[0]
        scope = vars(sys.modules[thing.__module__])
        if not _is_block(thing):
            tree = _ForExport(self._off, scope).visit(tree)
        tree.name = name
        self._definitions.append(self.linked(tree, scope))

    def linked(self, tree: ast.AST, scope: dict[str, Any]) -> str:
        """The tree's source, once all that it names in `scope` is in the bundle."""
        scope = dict(scope)
        nodes = list(ast.walk(_Unqualified(scope).visit(tree)))
        local = {each.arg for each in nodes if isinstance(each, ast.arg)}
        names = [each for each in nodes if isinstance(each, ast.Name)]
        local |= {each.id for each in names if isinstance(each.ctx, ast.Store)}
        for node in (each for each in names if each.id in scope.keys() - local):
            node.id = self.add(scope[node.id], node.id)
        return ast.unparse(tree)


def _is_block(thing: Any) -> bool:
    return inspect.isclass(thing) and issubclass(thing, Block)


def _is_own(thing: Any) -> bool:
    """Whether it is Python outside the layers, and so only shares a name with one of theirs."""
    return inspect.isfunction(thing) and not thing.__module__.startswith(_PLAIN_HOMES)
