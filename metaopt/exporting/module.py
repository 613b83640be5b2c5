"""Putting together a standalone Python file for one operator."""

import ast
import inspect
import pprint
import sys
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from metaopt.core.family import Family
from metaopt.core.moves import settle
from metaopt.errors import InputError
from metaopt.exporting import layers, runtime
from metaopt.exporting.bundle import Bundle
from metaopt.exporting.plain import passes
from metaopt.exporting.translation import translate
from metaopt.machine.assembler import ENTRY, assemble
from metaopt.machine.listing import format_listing
from metaopt.machine.program import Program, features_of, has_trait
from metaopt.machine.table import Frame, Trait
from metaopt.native.blocks import setting_names
from metaopt.native.lanes import FEW_LANES, LANES
from metaopt.native.linking import symbol_of
from metaopt.parameters import Values, defaults
from metaopt.selection.schemes import new_selection, selection_plan
from metaopt.solvers.ga.loops import kernel_for
from metaopt.solvers.ga.needs import Needs, standing_kernels
from metaopt.solvers.ga.settings import DIRECT_SELECTIONS, PENALTY
from metaopt.solvers.ga.solver import GeneticAlgorithm

_TEMPLATE = '''\
"""A search for {subject}, exported by metaopt. It needs only NumPy.

{usage}

That is the mutation alone. This is the whole algorithm, which is compiled if Numba is installed:

{solving}

The mutation's listing:

{listing}"""

{imports}

# The GA settings that go with it. `solve` has them built in.
PARAMETERS = {parameters}
FEATURES = {features}
THIS_FILE = inspect.currentframe().f_code


{program}


def mutate(parent, problem=None, rng=None, memory=None, progress=0.0):
    """A child of `parent`, {parent}, as a new {dtype} array.

    Keep one `Memory` for a whole run, and let `progress` go from 0 to 1. Without a memory, each
    call starts afresh from a random position.
    """
    return make_child(OPERATOR, parent, problem, rng, memory, progress)


def solve(problem, evaluations, seed=0, compiled=True):
    """The best solution of one run and its value, or None twice if none was feasible.

    Every score counts as an evaluation, those that the mutation reads included.
    """
    return best_solution(OPERATOR, problem, evaluations, seed, compiled)


# What the kernels below are written in, as plain Python.

{plain}


if "native_layer" in globals():  # only when `solve` runs this file again
    globals().update(native_layer())


# The problem, the instructions and the GA.

{support}

# The same layer for Numba, and `program` as LLVM assembly.

{native}


ASSEMBLY = """
{assembly}
"""

OPERATOR = {operator}
'''
_TEMPLATES_NAMES = ("program", "mutate", "solve", "native_layer")
_LASTING_UPKEEP = {"tried", "changed", "hints", "unrest", "near", "scores", "stirs", "best", "heat"}
_LASTING_UPKEEP |= {"awake", "bans"}
_LASTING_NAMES = {"Once", "Stall", "Lead"}


class Parts(NamedTuple):
    """What a kind contributes to an export."""

    subject: str
    parent: str  # what one is, for the docstring
    dtype: str
    solution_field: str  # of a member
    search: type
    room: Any  # see `ShippedKind.room`
    go_back: Callable[..., None]  # (search, parent, the positions in which the member differs)
    frame: type = Frame
    needs_values: bool = False  # a problem must say how many a position may take
    endings: Sequence[Any] = ()  # functions like instructions, which follow the program


class _Source(str):
    """Code among the values of a dict that is printed."""

    def __repr__(self) -> str:
        return str(self)


def _reads_problem(program: Program, family: Family) -> bool:
    roles = Needs.of(program, family).kernels.keys() - {"restart", "swap"}
    return bool(roles or features_of(program)) or has_trait(program, Trait.SCORES)


def _served(solver: GeneticAlgorithm, program: Program) -> dict[str, Family]:
    """The solver's family if it has a model, and users' own problems if the operator suits them."""
    family, served = solver.family, {"family": solver.family} if solver.family.model else {}
    own = solver.kind.objective_family("own", True, True, features=family.features)
    needs = Needs.of(program, family)
    if not served or not (needs.features or needs.kernels.keys() - own.kernels.keys()):
        served["own"] = own
    return served


def python_module(solver: GeneticAlgorithm, program: Program, given: Values, parts: Parts) -> str:
    family, values = solver.family, defaults(solver.parameters) | dict(given)
    selects = values["population"] > 1 and values["selection"] not in DIRECT_SELECTIONS
    served = _served(solver, program)
    kernels = {
        key: {**standing_kernels(each, selects=selects), **Needs.of(program, each).kernels}
        for key, each in served.items()
    }
    needs = Needs.of(program, family)
    on = {role for each in kernels.values() for role in each}
    on |= {f"keeps_{name}" for name in (*needs.upkeep, "best", "alone")}
    on |= {"may_reject", "limits_looks", *["real", "is_called", "black_box"] * ("own" in served)}
    bundle = Bundle(setting_names(parts.search).keys() - on, _TEMPLATES_NAMES)

    def named(thing: Any) -> Any:
        return _Source(bundle.add(thing)) if callable(thing) else thing

    bundle.add(LANES, "LANES"), bundle.add(FEW_LANES, "FEW_LANES")
    shown = [runtime.Memory, runtime.make_child, runtime.best_solution, runtime.OwnProblem]
    for thing in filter(None, (family.model, *shown)):
        bundle.add(thing)
    definition = _definition(bundle, program, family)
    text, functions, literals = assemble(program, family.features, solver.kind.cells, sharing=False)
    instructions = {symbol_of(function): named(function) for function in functions}
    reads_problem = parts.needs_values or _reads_problem(program, family)
    operator = {
        "program": _Source("program"),
        "assembly": (
            ENTRY,
            _Source("ASSEMBLY"),
            instructions,
            _Source(f"np.array({_numbers(literals)})"),
        ),
        "source": _Source("(THIS_FILE, native_layer)"),
        "endings": list(map(named, parts.endings)),
        "reads_problem": reads_problem,
        "needs_values": parts.needs_values,
        "move_numbers": solver.kind.move_numbers,
        "dtype": parts.dtype,
        "features": _Source("FEATURES"),
        "read": needs.features,
        "upkeep": _Source(f"frozenset({sorted(needs.upkeep)})"),
        "fields": needs.fields | {"penalty": values.get("penalty", PENALTY.default)},
        "solution_field": parts.solution_field,
        "settings": solver.coded(values),
        "run_fields": {"may_reject": values["acceptance"] != "always", "limits_looks": True},
        "new_selection": _Source("lambda *_: 0"),
        "loop": named(kernel_for(values["population"])),
        "run_program": named(runtime.run_program),
        "run_whole": named(runtime.run_whole),
        "frame": named(parts.frame),
        "new_search": named(parts.room.new_search),
        "member_room": named(parts.room.member_room),
        "go_back": named(parts.go_back),
        "family": None,
        "own": None,
    }
    if selects:
        plan = {key: named(one) for key, one in selection_plan(values["selection"], values).items()}
        operator["new_selection"] = _Source(
            f"lambda *sizes: {named(new_selection)}(*sizes, **{plan})"
        )
    for key, each in served.items():
        builder = solver.kind.called if key == "own" else each
        operator[key] = {
            "kernels": {role: named(kernel) for role, kernel in kernels[key].items()},
            "new_problem": named(builder.new_problem),
            "new_member": named(builder.new_member),
            "random_solutions": named(getattr(builder, "random_solutions", None)),
        }
    problem = _problem_call(family)
    usage = _usage(program, needs, problem if reads_problem else "None")
    return _TEMPLATE.format(
        subject=parts.subject,
        parent=parts.parent,
        dtype=parts.dtype,
        usage=textwrap.indent(usage, "    "),
        solving=f"    solution, value = solve({problem}, evaluations, seed)",
        listing=textwrap.indent(format_listing(program), "    "),
        imports="\n".join(sorted(bundle.imports)),
        parameters=pprint.pformat(dict(given), sort_dicts=False),
        features=family.features if needs.features else (),
        program=definition,
        plain=layers.plain_layer()[2],
        support=bundle.source,
        native=layers.native_layer(),
        assembly=text,
        operator=pprint.pformat(operator, width=100, sort_dicts=False),
    )


def _numbers(reals: Sequence[float]) -> str:
    return repr(list(reals)).replace("inf", "np.inf")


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
        functions += line.definition.functions
    scope: dict[str, Any] = {}
    for function in functions:  # a short function stands in the program as its expression
        scope |= vars(sys.modules[function.__module__])
    return bundle.linked(ast.parse(source), scope | {each.__name__: each for each in functions})


def _problem_call(family: Family) -> str:
    if not (model := family.model):
        return "OwnProblem(problem_class, instance)"
    build = getattr(model, family.model_constructor) if family.model_constructor else model
    return f"{build.__qualname__}({', '.join(inspect.signature(build).parameters)})"


def _usage(program: Program, needs: Needs, problem: str) -> str:
    """The call that gives the operator all that it reads."""
    names = {line.definition.name for line in program}
    progress = ", progress=spent / budget" if names & {"Progress", "Cooling"} else ""
    if not (
        needs.upkeep & _LASTING_UPKEEP
        or names & _LASTING_NAMES
        or has_trait(program, Trait.REMEMBERS)
    ):
        return f"child = mutate(parent, {problem}, rng{progress})"
    gain = "(child_fitness - parent_fitness) / "
    gain += "typical_change" if problem == "None" else "problem.scale"
    told = f", {gain}" if "hints" in needs.upkeep else ""
    lines = [
        f"problem = {problem}",
        "memory = Memory(len(parent), rng)  # one for a whole run",
        f"child = mutate(parent, problem, rng, memory{progress})",
        f"memory.tell(accepted{told})  # once the child is judged",
    ]
    return "\n".join(lines)
