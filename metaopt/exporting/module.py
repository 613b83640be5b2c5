"""Putting together a standalone Python file for one operator."""

import ast
import inspect
import pprint
import sys
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from metaopt.core.family import Family
from metaopt.core.kind import Kernels
from metaopt.core.moves import settle
from metaopt.errors import InputError
from metaopt.exporting import runtime
from metaopt.exporting.bundle import Bundle
from metaopt.exporting.plain import passes
from metaopt.exporting.translation import translate
from metaopt.machine.listing import format_listing
from metaopt.machine.program import Program, features_of, has_trait
from metaopt.machine.table import Trait
from metaopt.native.blocks import setting_names
from metaopt.parameters import Values
from metaopt.solvers.ga.needs import Needs
from metaopt.solvers.ga.settings import PENALTY

_TEMPLATE = '''\
"""A mutation operator for {subject}, exported by metaopt. It needs only NumPy.

{usage}

Its listing:

{listing}"""

{imports}

# The GA settings that go with it.
PARAMETERS = {parameters}
FEATURES = {features}


{program}


def mutate(parent, problem=None, rng=None, memory=None, progress=0.0):
    """A child of `parent`, {parent}, as a new {dtype} array.

    Keep one `Memory` for a whole run, and let `progress` go from 0 to 1. Without a memory, each
    call starts afresh from a random position.
    """
    return make_child(OPERATOR, parent, problem, rng, memory, progress)


{support}

OPERATOR = {{
{operator}
}}
'''
_LASTING_UPKEEP = {"tried", "changed", "hints", "unrest", "near", "scores", "stirs", "best", "heat"}
_LASTING_UPKEEP |= {"awake", "bans"}
_LASTING_NAMES = {"Once", "Stall", "Lead"}


class Parts(NamedTuple):
    """What a kind contributes to an export."""

    subject: str
    parent: str  # what one is, for the docstring
    dtype: str
    solution_field: str  # of a member
    model: type | None  # None if the operator needs no problem
    search: type
    kernels: Kernels  # besides those that the program's instructions ask for
    endings: Sequence[Any]  # functions like instructions, which follow the program
    functions: Mapping[str, Any]  # by the names that `runtime` knows them by


def reads_problem(program: Program, family: Family) -> bool:
    roles = Needs.of(program, family).kernels.keys() - {"restart", "swap"}
    return bool(roles or features_of(program)) or has_trait(program, Trait.SCORES)


def python_module(program: Program, parameters: Values, family: Family, parts: Parts) -> str:
    needs, model = Needs.of(program, family), parts.model
    kernels = {**parts.kernels, **needs.kernels}
    on = {*kernels, *(f"keeps_{name}" for name in needs.upkeep)}
    bundle = Bundle(setting_names(parts.search).keys() - on)
    for shown in (runtime.Memory, runtime.make_child, *[model] * bool(model)):
        bundle.add(shown)
    definition = _definition(bundle, program, family)
    fields = {role: bundle.add(kernel) for role, kernel in kernels.items()}
    fields |= {name: repr(value) for name, value in needs.fields.items()}
    fields["solution_field"] = repr(parts.solution_field)
    fields["penalty"] = f'PARAMETERS.get("penalty", {PENALTY.default})'
    operator = {
        "program": "program",
        "endings": f"[{', '.join(map(bundle.add, parts.endings))}]",
        "reads_problem": bool(model),
        "dtype": repr(parts.dtype),
        "features": "FEATURES",
        "read": needs.features,
        "upkeep": f"frozenset({sorted(needs.upkeep)})",
        **{name: bundle.add(function) for name, function in parts.functions.items()},
        "fields": f"dict({', '.join(f'{name}={value}' for name, value in fields.items())})",
    }
    return _TEMPLATE.format(
        subject=parts.subject,
        parent=parts.parent,
        dtype=parts.dtype,
        usage=textwrap.indent(_usage(program, needs, parts, family.model_constructor), "    "),
        listing=textwrap.indent(format_listing(program), "    "),
        imports="\n".join(sorted(bundle.imports)),
        parameters=pprint.pformat(dict(parameters), sort_dicts=False),
        features=family.features if needs.features else (),
        program=definition,
        support=bundle.source,
        operator="\n".join(f"    {name!r}: {value}," for name, value in operator.items()),
    )


def _definition(bundle: Bundle, program: Program, family: Family) -> str:
    body = textwrap.indent("\n".join(translate(program) or ["pass"]), "    ")
    source = f"def program(search, frame):\n{body}"
    try:
        compile(source, "export", "exec")
    except SyntaxError as error:
        raise InputError(f"this program is nested too deeply for Python: {error.msg}") from None
    assert family.kind
    functions: list[Any] = [settle, passes, *(family.kind.cells or ())]
    for line in program:
        functions += filter(
            None, (line.definition.function, line.definition.guard, line.definition.each)
        )
    scope: dict[str, Any] = {}
    for function in functions:  # a short function stands in the program as its expression
        scope |= vars(sys.modules[function.__module__])
    return bundle.linked(ast.parse(source), scope | {each.__name__: each for each in functions})


def _usage(program: Program, needs: Needs, parts: Parts, constructor: str) -> str:
    """The call that gives the operator all that it reads."""
    problem, names, model = "None", {line.definition.name for line in program}, parts.model
    if model:
        build = getattr(model, constructor) if constructor else model
        arguments = [
            one
            for one in inspect.signature(build).parameters
            if one != "values" or parts.solution_field == one
        ]
        problem = f"{build.__qualname__}({', '.join(arguments)})"
    progress = ", progress=spent / budget" if names & {"Progress", "Cooling"} else ""
    if not (
        needs.upkeep & _LASTING_UPKEEP
        or names & _LASTING_NAMES
        or has_trait(program, Trait.REMEMBERS)
    ):
        return f"child = mutate(parent, {problem}, rng{progress})"
    gain = "(child_fitness - parent_fitness) / " + ("problem.scale" if model else "typical_change")
    told = f", {gain}" if "hints" in needs.upkeep else ""
    lines = [
        f"problem = {problem}",
        "memory = Memory(len(parent), rng)  # one for a whole run",
        f"child = mutate(parent, problem, rng, memory{progress})",
        f"memory.tell(accepted{told})  # once the child is judged",
    ]
    return "\n".join(lines)
