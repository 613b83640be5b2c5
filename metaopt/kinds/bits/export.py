"""Putting together a standalone Python file for one operator."""

import ast
import inspect
import pprint
import sys
import textwrap
from typing import Any

from metaopt.core.family import Family
from metaopt.core.moves import settle
from metaopt.errors import InputError
from metaopt.exporting.bundle import Bundle
from metaopt.exporting.plain import passes
from metaopt.exporting.translation import translate
from metaopt.kinds.bits import cells, exported, moves, runs
from metaopt.kinds.bits.state import BitSearch
from metaopt.machine.calls import settle_moves
from metaopt.machine.listing import format_listing
from metaopt.machine.program import Program, features_of, has_trait, uses_cells
from metaopt.machine.table import Trait
from metaopt.native.blocks import setting_names
from metaopt.parameters import Values
from metaopt.solvers.ga.needs import Needs

_TEMPLATE = '''\
"""A mutation operator for bit strings, exported by metaopt. It needs only NumPy.

{usage}

Its listing:

{listing}"""

{imports}

# The GA settings that go with it.
PARAMETERS = {parameters}
FEATURES = {features}


{program}


def mutate(parent, problem=None, rng=None, memory=None, progress=0.0):
    """A child of `parent`, a sequence of 0 and 1, as a new int8 array.

    Keep one `Memory` for a whole run, and let `progress` go from 0 to 1. Without a memory, each
    call starts afresh from a random position.
    """
    return make_child(OPERATOR, parent, problem, rng, memory, progress)


{support}

OPERATOR = {{
{operator}
}}
'''
_OWN = {"reset": exported.own_score, "flip": exported.own_flip, "probe": exported.own_score}
_LASTING_UPKEEP = {"tried", "changed", "hints", "unrest", "near", "scores", "stirs", "best", "heat"}
_LASTING_NAMES = {"Once", "Stall", "Lead"}


def python_module(program: Program, parameters: Values, family: Family) -> str:
    needs = Needs.of(program, family)
    reads_problem = bool(needs.kernels or features_of(program)) or has_trait(program, Trait.SCORES)
    model = (family.model or exported.Objective) if reads_problem else None
    is_own = model in (None, exported.Objective)
    kernels: dict[str, Any] = {
        **(_OWN if is_own else {role: family.kernels[role] for role in _OWN}),
        **needs.kernels,
    }
    kernels |= {"apply_moves": moves.apply_moves, "begin": runs.begin, "learn": runs.learn}
    on = {*kernels, *(f"keeps_{name}" for name in needs.upkeep)}
    bundle = Bundle(setting_names(BitSearch).keys() - on)
    for shown in (exported.Memory, exported.make_child, *[model] * bool(model)):
        bundle.add(shown)
    definition = _definition(bundle, program)
    fields = {role: bundle.add(kernel) for role, kernel in kernels.items()}
    fields |= {name: repr(value) for name, value in needs.fields.items()}
    fields["penalty"] = 'PARAMETERS.get("penalty", 0.0)'
    endings = [cells.collect_cells, settle_moves] * uses_cells(program)
    operator = {
        "program": "program",
        "endings": f"[{', '.join(map(bundle.add, endings))}]",
        "reads_problem": reads_problem,
        "features": "FEATURES",
        "read": needs.features,
        "upkeep": f"frozenset({sorted(needs.upkeep)})",
        "new_problem": bundle.add(exported.own_problem if is_own else family.new_problem),
        "new_member": bundle.add(exported.own_member if is_own else family.new_member),
        "fields": f"dict({', '.join(f'{name}={value}' for name, value in fields.items())})",
    }
    return _TEMPLATE.format(
        usage=textwrap.indent(_usage(program, needs, model, family.model_constructor), "    "),
        listing=textwrap.indent(format_listing(program), "    "),
        imports="\n".join(sorted(bundle.imports)),
        parameters=pprint.pformat(dict(parameters), sort_dicts=False),
        features=family.features if needs.features else (),
        program=definition,
        support=bundle.source,
        operator="\n".join(f"    {name!r}: {value}," for name, value in operator.items()),
    )


def _definition(bundle: Bundle, program: Program) -> str:
    body = textwrap.indent("\n".join(translate(program) or ["pass"]), "    ")
    source = f"def program(search, frame):\n{body}"
    try:
        compile(source, "export", "exec")
    except SyntaxError as error:
        raise InputError(f"this program is nested too deeply for Python: {error.msg}") from None
    functions: list[Any] = [settle, passes, cells.read_cell, cells.write_cell]
    for line in program:
        functions += filter(
            None, (line.definition.function, line.definition.guard, line.definition.each)
        )
    scope: dict[str, Any] = {}
    for function in functions:  # a short function stands in the program as its expression
        scope |= vars(sys.modules[function.__module__])
    return bundle.linked(ast.parse(source), scope | {each.__name__: each for each in functions})


def _usage(program: Program, needs: Needs, model: type | None, constructor: str) -> str:
    """The call that gives the operator all that it reads."""
    problem, names = "None", {line.definition.name for line in program}
    if model:
        build = getattr(model, constructor) if constructor else model
        problem = f"{build.__qualname__}({', '.join(inspect.signature(build).parameters)})"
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
