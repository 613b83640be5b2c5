"""Problem classes: a generator or a set of instances, from a name, a TOML file or users' files."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from metaopt import catalogue
from metaopt.catalogue import SOLVERS
from metaopt.errors import InputError, located, unknown
from metaopt.files import line_of_key, parse_toml, read_text
from metaopt.parameters import Parameter, Space, Values, belonging, checked, defaults
from metaopt.problems.case_files import family_of_table
from metaopt.problems.family import Family, Instance, all_families
from metaopt.problems.folders import RUN_FILE, first_file, read_instances
from metaopt.problems.user_class import UserClass, as_user_class, family_of, import_user_class

SOLVER = Parameter("solver", SOLVERS[0], choices=SOLVERS)
BUDGET = Parameter("budget", 1, limits=(1, 10**15))
Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


@dataclass(frozen=True)
class ProblemClass:
    """Without `instances`, the family's generator draws them."""

    name: str
    family: Family
    options: Values = field(default_factory=dict)
    instances: Sequence[Instance] = ()
    test: Sequence[Instance] = ()  # a separate test set
    budget: int | None = None
    solver: str | None = None  # in place of the family's first
    # For each solver, defaults that suit this class. The key `operator` names the default
    # operator, and `published` holds a table like this one for `--preset published`.
    settings: Mapping[str, Values] = field(default_factory=dict)
    path: Path | None = None  # of its TOML file

    @property
    def option_space(self) -> Space:
        return () if self.instances else self.family.options

    def with_options(self, given: Values) -> "ProblemClass":
        return replace(self, options={**self.options, **belonging(self.option_space, given)})

    def generate(self, rng: np.random.Generator) -> Iterator[Instance]:
        assert self.family.generate
        return self.family.generate(rng, **defaults(self.family.options) | dict(self.options))

    def examples(self) -> Sequence[Instance]:
        """Instances that show the class's size and direction."""
        return self.instances or [next(self.generate(np.random.default_rng(0)))]


def family_named(name: str) -> Family:
    families = all_families()
    if name.lower() not in families:
        raise InputError(unknown("problem", name, families))
    return families[name.lower()]


class _Reading(NamedTuple):
    """What the user said about their files."""

    family: Family | None
    optima: Path | None
    target: str | None
    solver: str | None


def load_class(
    given: Any,
    problem: str | None = None,
    test: Paths | None = None,
    optima: Paths | None = None,
    target: str | None = None,
    solver: str | None = None,
) -> ProblemClass:
    table = _paths(optima)[0] if optima else None
    reading = _Reading(family_named(problem) if problem else None, table, target, solver)
    found = _load(given, reading)
    if problem and found.family.name != family_named(problem).name:
        raise InputError(f"{found.name} is a class of {found.family.name} problems, not {problem}")
    if test:
        found = replace(found, test=read_instances(_paths(test), found.family, table, target)[1])
    return found


def _paths(given: Paths) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))


def _load(given: Any, reading: _Reading) -> ProblemClass:
    if isinstance(given, ProblemClass):
        return given
    if not isinstance(given, str | os.PathLike | Sequence):
        return _from_user(as_user_class(given, getattr(given, "__name__", "problem")))
    if script := re.fullmatch(r"(.+\.py)(?::(\w+))?", str(given)):
        return _from_user(import_user_class(Path(script[1]), script[2]))
    paths, known = _paths(given), catalogue.class_files()
    if not paths:
        raise InputError("the list of instance files is empty")
    if isinstance(given, str) and given in known:
        is_path = paths[0].exists() and not (paths[0] / RUN_FILE).exists()
        if reading.family and is_path:  # --problem says that the user means files
            return _from_files(paths, reading)
        if is_path:
            cause = f"{given!r} is both a catalogue class and a path here; write ./{given} for "
            raise InputError(f"{cause}the path, or catalogue:{given} for the class")
        return _from_toml(known[given])
    if isinstance(given, str) and given.removeprefix("catalogue:") in known:
        return _from_toml(known[given.removeprefix("catalogue:")])
    if len(paths) == 1 and paths[0].suffix.lower() == ".toml":
        return _from_toml(paths[0])
    if not paths[0].exists() and not paths[0].suffix and len(paths[0].parts) == 1:
        raise InputError(unknown("class", str(paths[0]), known) + "; no such file or folder either")
    return _from_files(paths, reading)


def _from_user(user: UserClass) -> ProblemClass:
    family, instances = family_of(user)
    return ProblemClass(user.name, family, instances=instances)


def _from_files(paths: list[Path], reading: _Reading) -> ProblemClass:
    family = reading.family
    if not family and (first := first_file(paths)):
        name = family_of_table(first, reading.target, reading.solver)
        family = family_named(name) if name else None
    family, instances = read_instances(paths, family, reading.optima, reading.target)
    common = Path(os.path.commonpath([path.resolve() for path in paths])).name
    return ProblemClass(common or family.name, family, instances=instances)


def _from_toml(path: Path) -> ProblemClass:
    text = read_text(path)
    table = parse_toml(text, path)

    def setting(key: str, read: Callable[[Any], Any], source: Values = table) -> Any:
        try:
            return read(source[key]) if key in source else None
        except InputError as error:
            raise located(path, line_of_key(text, key), str(error)) from None

    def files(value: Any) -> list[Path]:
        names = value if isinstance(value, list) else [value]
        if not names or not all(isinstance(name, str) for name in names):
            raise InputError("give a path, or a list of paths, in quotes")
        if missing := [name for name in names if not (path.parent / name).exists()]:
            raise InputError(f"no such file or folder: {missing[0]}")
        return [path.parent / name for name in names]

    keys = (
        "problem",
        "budget",
        "generator",
        "instances",
        "test",
        "optima",
        "target",
        "solver",
        *SOLVERS,
    )
    for key in table:
        if key not in keys:
            raise located(path, line_of_key(text, key), unknown("setting", key, keys))
    family = setting("problem", lambda name: family_named(str(name)))
    optima = (setting("optima", files) or [None])[0]
    target = setting("target", str)
    options, instances, test = table.get("generator", {}), list[Instance](), list[Instance]()
    if not isinstance(options, dict) or (options and "instances" in table):
        cause = "[generator] is a table of options, for a class without `instances`"
        raise located(path, line_of_key(text, "generator"), cause)
    if "instances" in table:
        family, instances = read_instances(setting("instances", files), family, optima, target)
    elif family is None:
        raise located(path, 1, 'a class needs a `problem`, such as problem = "knapsack"')
    if "test" in table:
        test = read_instances(setting("test", files), family, optima, target)[1]
    for key in options:
        setting(key, lambda value, key=key: checked(family.options, {key: value}), options)  # type: ignore[misc]
    options = checked(family.options, options)
    for name in SOLVERS:
        own = table.get(name, {})
        if not isinstance(own, dict) or not isinstance(own.get("published", {}), dict):
            cause = f"[{name}] and [{name}.published] are tables of settings"
            raise located(path, line_of_key(text, name), cause)
    return ProblemClass(
        path.stem,
        family,
        options,
        instances,
        test,
        setting("budget", BUDGET.check),
        setting("solver", SOLVER.check),
        {name: table[name] for name in SOLVERS if name in table},
        path,
    )
