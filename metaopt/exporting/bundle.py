"""The source of functions and classes with all that they name, as one module of plain Python."""

import ast
import inspect
import sys
from collections.abc import Collection
from types import ModuleType
from typing import Any

from metaopt.exporting import plain
from metaopt.native.blocks import Block, fields_of

_SAME_AS = {"call_for_int": "call", "call_for_float": "call"}
_PLAIN_HOMES = ("metaopt.native", plain.__name__)


class _ForExport(ast.NodeTransformer):
    """Drops types, compiler marks, prices and the branches of settings that are off."""

    def __init__(self, off: Collection[str]) -> None:
        self._off = off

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
        node.returns = None
        node.decorator_list = [
            each
            for each in node.decorator_list
            if ast.unparse(each).endswith(("property", "method", "cache"))
        ]
        for argument in ast.walk(node.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
        return self.generic_visit(node)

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
    """`off` names the settings that are 0 throughout."""

    def __init__(self, off: Collection[str]) -> None:
        self._cleaner = _ForExport(off)
        self._names: dict[int, str] = {}  # by the id of what they stand for
        self._owners: dict[str, Any] = {}
        self.imports, self._constants, self._definitions = set[str](), list[str](), list[str]()

    @property
    def source(self) -> str:
        return "\n\n\n".join(["\n".join(self._constants), *self._definitions]) + "\n"

    def add(self, thing: Any, name: str = "") -> str:
        """Gives its name in the bundle."""
        thing = inspect.unwrap(thing) if callable(thing) else thing
        name = name or thing.__name__
        is_defined = inspect.isfunction(thing) or inspect.isclass(thing)
        if is_defined and id(thing) in self._names:
            return self._names[id(thing)]
        while self._owners.setdefault(name, thing) is not thing:
            if not is_defined and repr(self._owners[name]) == repr(thing):
                return name
            name += "_"
        if isinstance(thing, ModuleType):
            self.imports.add(f"import {thing.__name__}{f' as {name}' * (name != thing.__name__)}")
        elif not is_defined:
            self._add_constant(name, thing)
        elif not thing.__module__.startswith("metaopt"):
            self.imports.add(f"from {thing.__module__} import {name}")
        else:
            self._names[id(thing)] = name
            self._define(name, thing)
        return name

    def _add_constant(self, name: str, value: Any) -> None:
        if (line := f"{name} = {value!r}") not in self._constants:
            self._constants.append(line)

    def _define(self, name: str, thing: Any) -> None:
        if inspect.isclass(thing) and issubclass(thing, Block):
            arrays = " ".join(key for key, field in fields_of(thing).items() if field.element)
            self._definitions.append(
                f"class {name}({self.add(plain.Block)}):\n    arrays = {arrays!r}"
            )
            return
        tree = self._cleaner.visit(ast.parse(inspect.getsource(thing)).body[0])
        tree.name = name
        self._definitions.append(self.linked(tree, vars(sys.modules[thing.__module__])))

    def linked(self, tree: ast.AST, scope: dict[str, Any]) -> str:
        """The tree's source, once all that it names in `scope` is in the bundle."""
        scope = dict(scope)
        nodes = list(ast.walk(_Unqualified(scope).visit(tree)))
        local = {each.arg for each in nodes if isinstance(each, ast.arg)}
        names = [each for each in nodes if isinstance(each, ast.Name)]
        local |= {each.id for each in names if isinstance(each.ctx, ast.Store)}
        for node in (each for each in names if each.id in scope.keys() - local):
            thing, twin = scope[node.id], _SAME_AS.get(node.id, node.id)
            if hasattr(plain, twin) and callable(thing) and not _is_own(thing):
                thing, node.id = getattr(plain, twin), twin
            node.id = self.add(thing, node.id)
        return ast.unparse(tree)


def _is_own(thing: Any) -> bool:
    """Whether it is Python outside `native`, and so no intrinsic that only shares a name."""
    return inspect.isfunction(thing) and not thing.__module__.startswith(_PLAIN_HOMES)
