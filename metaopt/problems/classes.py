"""Problem classes: a generator or a set of instances, from a name, a TOML file or users' files."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from metaopt import catalogue
from metaopt.catalogue import SOLVERS
from metaopt.core.family import Family, Instance, all_families
from metaopt.errors import InputError, located, locating, mention, unknown
from metaopt.files import GivenPath, line_of_key, parse_toml, printable, read_text
from metaopt.parameters import Parameter, Space, Values, belonging, checked, defaults
from metaopt.problems import optima as known_optima
from metaopt.problems.documents import Document
from metaopt.problems.folders import RUN_FILE, Found, Opener, read_instances, survey
from metaopt.problems.frames import as_files, is_frame
from metaopt.problems.scripts import SCRIPT
from metaopt.problems.user_class import UserClass, as_user_class, family_of, import_user_class
from metaopt.tables import settings as table_settings

SOLVER = Parameter("solver", SOLVERS[0], choices=SOLVERS)
BUDGET = Parameter("budget", 1, limits=(1, 10**15))
Paths = GivenPath | Sequence[GivenPath]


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
    read_settings: Space = ()  # that had a say in how its files were read
    code: Mapping[str, int | None] | None = None  # digests of a user's class, by its parts
    fingerprint_format: int = 2

    @property
    def option_space(self) -> Space:
        return () if self.instances else self.family.options

    def with_options(self, given: Values) -> "ProblemClass":
        options = {**self.options, **belonging(self.option_space, given)}
        return replace(self, options=options, family=_variant(self.family, options) or self.family)

    def generate(self, rng: np.random.Generator) -> Iterator[Instance]:
        assert self.family.generate
        drawn = self.family.generate(rng, **defaults(self.family.options) | dict(self.options))
        return drawn if self.fingerprint_format > 1 else (each.as_in_format_1() for each in drawn)

    def as_in_format_1(self) -> "ProblemClass":
        instances = [each.as_in_format_1() for each in self.instances]
        return replace(self, instances=instances, fingerprint_format=1)

    def examples(self) -> Sequence[Instance]:
        """Instances that show the class's size and direction."""
        return self.instances or list(islice(self.generate(np.random.default_rng(0)), self.levels))

    @property
    def levels(self) -> int:
        """See `mixing`."""
        return int(self.options.get("levels", 1))


def _variant(family: Family, settings: Values) -> Family | None:
    return family.variant(settings) if family.variant else None


def family_named(name: str) -> Family:
    families = all_families()
    if name.lower() not in families:
        raise InputError(unknown("problem", name, families))
    return families[name.lower()]


class _Files(NamedTuple):
    """What the user said about their files, by options or in a class file."""

    family: Family | None
    instances: Sequence[Path] = ()
    test: Sequence[Path] = ()
    optima: Path | None = None
    target: str | None = None


def load_class(
    given: Any,
    problem: str | None = None,
    test: Paths | None = None,
    optima: Paths | None = None,
    target: str | None = None,
    solver: str | None = None,
    settings: Values | None = None,
    *,
    solving: bool = False,
) -> ProblemClass:
    """When `solving`, a test file holds the test cases of the one instance."""
    if is_frame(given) or is_frame(test):
        with as_files(given, test, target) as (given, test):
            options = problem, test, optima, target, solver, settings
            return replace(load_class(given, *options, solving=solving), name="frame")
    if not solving and any(map(callable, (settings or {}).values())):
        raise InputError("a folder must record its settings, so name a function as file.py:name")
    asked = family_named(problem) if problem else None
    found, files = _load(given, asked)
    if asked and files.family and files.family.name != asked.name:
        raise InputError(
            f"{found['name']} is a class of {files.family.name} problems, not {problem}"
        )
    if "" in (problem, test, optima, target):
        raise InputError("--problem, --test, --optima and --target cannot be empty")
    if optima and len(_paths(optima)) > 1:
        raise InputError("--optima takes one table")
    files = _Files(
        asked or files.family,
        files.instances,
        _paths(test) if test else files.test,
        _paths(optima)[0] if optima else files.optima,
        target or files.target,
    )
    readers = [each for family in all_families().values() for each in family.read_settings]
    decisions = belonging((*table_settings.PARAMETERS, *readers), settings or {})
    read = _read(files, solver or found.get("solver"), decisions, solving)
    problems = ProblemClass(**found | read)
    if test and solving and not problems.family.with_test:
        cause = "solve takes --test only for a file of cases or a table"
        raise InputError(f"{cause}; to test an operator on instances, use validate")
    return problems


def _paths(given: Paths) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))


def _read(files: _Files, solver: str | None, settings: Values, solving: bool) -> dict[str, Any]:
    """The fields of a class that come from its files."""

    def opened(path: Path) -> Document:
        return Document(path, files.target, settings)

    family, sides = files.family, dict[str, Found]()
    if files.instances:
        sides["instances"] = read_instances(files.instances, opened, family, solver)
        family = sides["instances"].family
    assert family
    if files.target and not family.takes_target:
        raise InputError(f"--target names a table's column, and {family.name} problems have none")
    if files.test and not solving:
        sides["test"] = read_instances(files.test, opened, family)
    fields: dict[str, Any] = {side: found.instances for side, found in sides.items()}
    if files.test and solving and family.with_test:
        fields["instances"] = [_tested(family, fields.get("instances", ()), files.test, opened)]
    table = opened(files.optima) if files.optima else None
    variant = _variant(family, settings)
    has_optima = bool(table or not variant) and _apply_optima(family, list(sides.values()), table)
    decided = (*family.read_settings, *[table_settings.DECIMAL] * has_optima)
    return fields | {"family": variant or family, "read_settings": tuple(dict.fromkeys(decided))}


def _tested(
    family: Family, instances: Sequence[Instance], test: Sequence[Path], opened: Opener
) -> Instance:
    assert family.with_test
    documents, _ = survey(test, opened)
    for document in documents:  # its header is found by its names, on whichever line
        document.settings = {
            key: one for key, one in document.settings.items() if key != "header" or one == "none"
        }
    if len(instances) != 1 or len(documents) != 1:
        raise InputError("solve takes one file of test cases, for one file of training cases")
    documents[0].text  # noqa: B018 - read now, because a data frame's file does not last
    return replace(family.with_test(instances[0], documents[0]), name=instances[0].name)


def _apply_optima(family: Family, sides: Sequence[Found], given: Document | None) -> bool:
    """Whether there was a table of them."""
    files = {path: instances for found in sides for path, instances in found.files.items()}
    if given and not (files and family.kind):
        raise InputError(f"{given.path}: optima are for instance files, not for cases or tables")
    known_optima.apply_siblings(files)
    total = sum(map(len, files.values()))
    beside = {table.path: table for found in sides for table in found.optima_tables}
    for table in [given] if given else beside.values():
        if not (named := known_optima.apply_table(table, files)):
            cause = f"no row names any of the instances, such as {sides[0].instances[0].name}"
            if given:
                raise located(table.path, None, cause)
            mention(table.path, cause)
        elif given and named < total:
            mention(table.path, f"its rows name only {named:,} of the {total:,} instances")
    return bool(given or beside)


def _load(given: Any, asked: Family | None) -> tuple[dict[str, Any], _Files]:
    """The fields of a class that need no instance files, and which files it has."""
    if isinstance(given, ProblemClass):
        return {**vars(given)}, _Files(given.family)
    if stated := _from_models(given):
        return stated
    if not isinstance(given, str | os.PathLike | Sequence):
        return _from_user(as_user_class(given, getattr(given, "__name__", "problem")))
    if script := SCRIPT.fullmatch(str(given)):
        return _from_user(import_user_class(Path(script[1]), script[2]))
    paths, known = _paths(given), catalogue.class_files()
    if not paths:
        raise InputError("the list of instance files is empty")
    if isinstance(given, str) and given in known:
        is_path = paths[0].exists() and not (paths[0] / RUN_FILE).exists()
        if asked and is_path:  # --problem says that the user means files
            return _from_files(paths)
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
    return _from_files(paths)


def _from_models(given: Any) -> tuple[dict[str, Any], _Files] | None:
    """One model, or a list or dict of them."""
    listed = given if isinstance(given, list | tuple) else [given]
    named = given if isinstance(given, dict) else dict(enumerate(listed))
    for family in all_families().values():
        if family.from_model and {type(model) for model in named.values()} == {family.model}:
            instances = [
                replace(family.from_model(one), name=str(key)) for key, one in named.items()
            ]
            return {"name": family.name, "instances": instances}, _Files(family)
    return None


def _from_user(user: UserClass) -> tuple[dict[str, Any], _Files]:
    family, instances, code = family_of(user)
    return {"name": user.name, "instances": instances, "code": code}, _Files(family)


def _from_files(paths: list[Path]) -> tuple[dict[str, Any], _Files]:
    common = Path(os.path.commonpath([path.resolve() for path in paths])).name
    return {"name": printable(common) or "instances"}, _Files(None, paths)


def _from_toml(path: Path) -> tuple[dict[str, Any], _Files]:
    text = read_text(path)
    table = parse_toml(text, path)

    def setting(key: str, read: Callable[[Any], Any], source: Values = table) -> Any:
        with locating(path, lambda: line_of_key(text, key)):
            return read(source[key]) if key in source else None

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
    optima, options = (setting("optima", files) or [None])[0], table.get("generator", {})
    if not isinstance(options, dict) or (options and "instances" in table):
        cause = "[generator] is a table of options, for a class without `instances`"
        raise located(path, line_of_key(text, "generator"), cause)
    if family is None and "instances" not in table:
        raise located(path, 1, f"a class needs a `problem`: one of {', '.join(all_families())}")
    if family and not family.generate and "instances" not in table:
        raise located(path, 1, f"a class of {family.name} problems needs `instances`")
    for key in options:
        setting(key, lambda value, key=key: checked(family.options, {key: value}), options)  # type: ignore[misc]
    for name in SOLVERS:
        own = table.get(name, {})
        if not isinstance(own, dict) or not isinstance(own.get("published", {}), dict):
            cause = f"[{name}] and [{name}.published] are tables of settings"
            raise located(path, line_of_key(text, name), cause)
    fields = {
        "name": printable(path.stem),
        "options": checked(family.options, options) if options else {},
        "budget": setting("budget", BUDGET.check),
        "solver": setting("solver", SOLVER.check),
        "settings": {name: table[name] for name in SOLVERS if name in table},
        "path": path,
    }
    instances, test = (setting(side, files) or () for side in ("instances", "test"))
    return fields, _Files(family, instances, test, optima, setting("target", str))
