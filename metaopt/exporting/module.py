"""Putting together a standalone Python file for one operator."""

import ast
import inspect
import pprint
import re
import textwrap
from collections.abc import Iterable
from typing import Any

from metaopt.errors import InputError
from metaopt.exporting import runtime
from metaopt.exporting.translation import translate
from metaopt.machine.listing import format_listing
from metaopt.machine.program import Program
from metaopt.parameters import Values
from metaopt.problems import arrays

_TEMPLATE = '''\
"""A mutation operator for bit strings, exported by metaopt. It needs only NumPy.

{usage}

Its listing:

{listing}"""

from __future__ import annotations

{imports}

import numpy as np

# The GA settings that go with it.
PARAMETERS = {parameters}


def program(child, rng):
{statements}


def mutate(parent, problem=None, rng=None, memory=None, progress=0.0):
    """A child of `parent`, a sequence of 0 and 1, as a new int8 array.

    Keep one `Memory` for a whole run, and let `progress` go from 0 to 1. Without a memory, each
    call starts afresh from a random position.
    """
    rng = np.random.default_rng(rng)
    memory = memory or Memory(len(parent), rng, sweep=int(rng.integers(len(parent))))
    child = Child(parent, problem, rng, memory, progress, PARAMETERS.get("penalty", 0.0))
    with suppress(OutOfPasses):
        program(child, rng)
    return child.finish()
'''
_IMPORTS = {
    "math": "import math",
    "Iterator": "from collections.abc import Iterator",
    "suppress": "from contextlib import suppress",
    "Any": "from typing import Any",
}
_LEARNING = {"pick_sweep", "pick_near", "age", "idle", "hint", "unrest", "memory"}
_KEPT_METHODS = {"__init__", "score", "tell", "cut", "greedy"}


def python_module(
    program: Program, parameters: Values, model: type | None, constructor: str = ""
) -> str:
    """`model` is the class that describes an instance, if the program reads one."""
    statements = "\n".join(translate(program) or ["pass"])
    classes = model.__mro__[-2::-1] if model else ()
    parts = [runtime.Memory, runtime.OutOfPasses, runtime.Child, *classes]
    words = _words(statements) | {"finish"} | _KEPT_METHODS
    while (wider := words | _words(support := _sources(parts, words))) != words:
        words = wider
    helpers: list[Any] = [
        runtime.whole,
        *(f for _, f in inspect.getmembers(arrays, inspect.isfunction)),
    ]
    support += _sources([helper for helper in helpers if helper.__name__ in words], words)
    source = _TEMPLATE.format(
        usage=textwrap.indent(_usage(statements, model, constructor), "    "),
        listing=textwrap.indent(format_listing(program), "    "),
        imports="\n".join(line for name, line in _IMPORTS.items() if name in words | {"suppress"}),
        parameters=pprint.pformat(dict(parameters), sort_dicts=False),
        statements=textwrap.indent(statements, "    "),
    )
    try:
        compile(source, "export", "exec")
    except SyntaxError as error:
        raise InputError(f"this program is nested too deeply for Python: {error.msg}") from None
    return source + support.replace("Int8s", "Any")


def _usage(statements: str, model: type | None, constructor: str) -> str:
    """The call that gives the operator all that it reads."""
    problem = "None"
    if model:
        build = getattr(model, constructor) if constructor else model
        problem = f"{build.__qualname__}({', '.join(inspect.signature(build).parameters)})"
    used = set(re.findall(r"\bchild\.(\w+)", statements))
    progress = ", progress=spent / budget" if "progress" in used else ""
    if used.isdisjoint(_LEARNING):
        return f"child = mutate(parent, {problem}, rng{progress})"
    gain = "(child_fitness - parent_fitness) / " + ("problem.scale" if model else "typical_change")
    lines = [
        f"problem = {problem}",
        "memory = Memory(len(parent), rng)  # one for a whole run",
        f"child = mutate(parent, problem, rng, memory{progress})",
        f"memory.tell(accepted{f', {gain}' if 'hint' in used else ''})  # once the child is judged",
    ]
    return "\n".join(lines)


def _words(source: str) -> set[str]:
    return set(re.findall(r"\w+", source))


def _sources(parts: Iterable[Any], words: set[str]) -> str:
    return "".join(f"\n\n{_without_unused(inspect.getsource(part), words)}" for part in parts)


def _without_unused(source: str, words: set[str]) -> str:
    """A class's source without the methods that nothing names."""
    lines = source.splitlines(keepends=True)
    definition = ast.parse(source).body[0]
    for member in reversed(definition.body if isinstance(definition, ast.ClassDef) else []):
        if isinstance(member, ast.FunctionDef) and member.name not in words:
            del lines[member.lineno - 2 - len(member.decorator_list) : member.end_lineno]
    return "".join(lines)
