"""Operators as files: a listing whose `#:` comment lines are a TOML table of its settings."""

import textwrap
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import tomli_w

from metaopt import catalogue
from metaopt.catalogue import COSTS, SOLVERS
from metaopt.errors import InputError, located, locating, too_new, unknown
from metaopt.files import GivenPath, line_of_key, parse_toml, printable, read_text
from metaopt.machine.listing import format_listing, parse_listing
from metaopt.machine.program import Program
from metaopt.parameters import Parameter, Space, Values

FORMAT = 1
LISTING_NAME = "operator.rm"
TIERS = ("general", "expert")
_MARK = "#:"
_KEYS = {
    "format": int,
    "solver": str,
    "tier": str,
    "problems": list,
    "command": str,
    "budget_per_bit": float,
    "cost": str,
    "sizes": list,
    "holds_up_to": int,
    "trained_on": str,
    "parameters": dict,
    "constants": dict,
}
_FINGERPRINT_DIGITS = 16


@dataclass(frozen=True, eq=False)
class Operator:
    """A program with the solver's parameters that go with it."""

    name: str
    program: Program
    parameters: Values = field(default_factory=dict)
    constants: Space = ()  # named numbers in the program, which tuning may change
    solver: str = "ga"
    tier: str | None = None  # set for hand-designed baselines
    problems: tuple[str, ...] = ()  # the families that it was made for
    description: str = ""
    command: str = ""  # that trained it
    budget_per_bit: float | None = None  # with `cost`, what it was trained for
    cost: str | None = None
    sizes: tuple[int, ...] = ()  # the least and the greatest that it was trained and tested on
    holds_up_to: int | None = None  # the longest run, in budgets, that it did not fall behind in
    trained_on: frozenset[int] = frozenset()  # fingerprints of instances
    path: Path | None = None
    header: str = ""  # the `#:` lines in their places, for messages

    @property
    def source(self) -> object:
        return self.path or self.name

    @property
    def listing(self) -> str:
        return format_listing(self.program)


def format_fingerprint(fingerprint: int) -> str:
    return fingerprint.to_bytes(_FINGERPRINT_DIGITS // 2, signed=True).hex()


def parse_fingerprint(digits: str) -> int:
    return int.from_bytes(bytes.fromhex(digits), signed=True)


def parse_operator(text: str, name: str, path: Path | None = None) -> Operator:
    source = path or name
    marked = (line.strip() for line in text.split("\n"))
    header = "\n".join(line[len(_MARK) :] if line.startswith(_MARK) else "" for line in marked)
    table = parse_toml(header, source)
    fields = {}
    for key, value in table.items():
        with locating(source, partial(line_of_key, header, key)):
            fields[key] = _field(key, value)
    fields.pop("format", None)
    constants = [each.name for each in fields.get("constants", ())]
    program = parse_listing(text, source, constants)
    description = catalogue.description(text)
    return Operator(name, program, description=description, path=path, header=header, **fields)


def _field(key: str, value: Any) -> Any:
    if key not in _KEYS:
        raise InputError(unknown("setting", key, _KEYS))
    if not isinstance(
        float(value) if (_KEYS[key], type(value)) == (float, int) else value, _KEYS[key]
    ):
        raise InputError(f"{key} must be of type {_KEYS[key].__name__}")
    match key:
        case "format" if value > FORMAT:
            raise InputError(too_new(value, FORMAT))
        case "tier" | "cost" | "solver":
            choices = {"tier": TIERS, "cost": COSTS, "solver": SOLVERS}[key]
            return Parameter(key, "", choices=choices).check(value)
        case "budget_per_bit":
            return Parameter(key, 1.0, limits=(1e-9, 1e12)).check(value)
        case "sizes" if len(value) != 2 or not all(isinstance(each, int) for each in value):
            raise InputError("write sizes as [least, greatest]")
        case "problems" | "sizes":
            return tuple(value)
        case "constants":
            return tuple(_constant(*item) for item in value.items())
        case "trained_on":
            try:
                return frozenset(map(parse_fingerprint, value.split()))
            except ValueError:
                raise InputError("trained_on must hold hexadecimal fingerprints") from None
    return value


def _constant(name: str, declared: Any) -> Parameter:
    match declared:
        case {"value": int() | float() as value, "range": [int() | float() as low, high]} if (
            isinstance(high, int | float) and -1e300 < low < high < 1e300
        ):
            constant = Parameter(name.lower(), value, search=(low, high), limits=(-1e9, 1e9))
            constant.check(value)
            return constant
    raise InputError(f"write constant {name} as {{ value = 1.0, range = [0.5, 4] }}")


def format_operator(operator: Operator) -> str:
    """The file of an operator whose constants are bound."""
    table = {
        "format": FORMAT,
        "solver": operator.solver,
        "problems": list(operator.problems),
        "command": operator.command,
        "budget_per_bit": operator.budget_per_bit,
        "cost": operator.cost,
        "sizes": list(operator.sizes),
        "holds_up_to": operator.holds_up_to,
    }
    rows = [f"{key} = {_inline(value)}" for key, value in table.items() if value]
    rows += [f"parameters.{key} = {_inline(value)}" for key, value in operator.parameters.items()]
    head = [f"# {' '.join(operator.description.split())}", *(f"{_MARK} {row}" for row in rows)]
    prints = textwrap.wrap(" ".join(sorted(map(format_fingerprint, operator.trained_on))), 90)
    tail = [f"{_MARK} {row}\n" for row in ('trained_on = """', *prints, '"""')] if prints else []
    return "\n".join(head) + "\n" + operator.listing + "".join(tail)


def _inline(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return tomli_w.dumps({"x": value}).removeprefix("x = ").strip()


def load_operator(given: GivenPath | Operator) -> Operator:
    """An operator from a catalogue name, a listing or a training folder."""
    if isinstance(given, Operator):
        return given
    known, path = catalogue.operator_files(), Path(given)
    listing = path / LISTING_NAME if path.is_dir() else path
    if str(given) in known and not listing.is_file():
        listing = known[str(given)]
    elif path.is_dir() and not listing.exists():
        remedy = "delete any result.json there, and run its command again"
        raise located(
            path, None, f"no {LISTING_NAME} here, so it is not a finished training; {remedy}"
        )
    elif not path.exists() and not path.suffix and len(path.parts) == 1:
        raise InputError(unknown("operator", str(given), known) + "; no such file either")
    return parse_operator(read_text(listing), printable(str(given)), listing)


@cache
def catalogue_operators() -> tuple[Operator, ...]:
    files = catalogue.operator_files().items()
    return tuple(replace(load_operator(path), name=name) for name, path in files)
