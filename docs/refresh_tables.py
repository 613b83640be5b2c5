"""Rewrite the reference tables in these pages from the code's own declarations."""

import re
from importlib import import_module
from pathlib import Path

from tabulate import tabulate

from metaopt import catalogue
from metaopt.core.family import all_families
from metaopt.machine.table import INSTRUCTIONS, Operand, Trait
from metaopt.selection.schemes import SCHEMES
from metaopt.solvers.ga import settings as ga
from metaopt.solvers.push.instructions import INSTRUCTIONS as PUSH_INSTRUCTIONS
from metaopt.solvers.push.words import TYPES
from metaopt.tables import settings as reading
from metaopt.training import settings as outer

PAGES = sorted(Path(__file__).parent.glob("*.md"))


def markdown(header, rows):
    return re.sub(
        r" {2,}",
        " ",
        re.sub(r"-{4,}", "---", tabulate(rows, header, "github", disable_numparse=True)),
    )


def in_order():
    catalogue.load_instructions()
    return sorted(INSTRUCTIONS.values(), key=lambda each: each.function.__module__)


def instructions(*groups):
    def spelling(each):
        names = iter("abcd")
        forms = {Operand.SPAN: "k", Operand.WEIGHT: "[w]"}
        return " ".join([each.name, *(forms.get(kind) or next(names) for kind in each.operands)])

    rows = [
        [
            f"`{spelling(each)}`" + " ¹" * (Trait.PUBLISHED in each.traits),
            each.summary.replace("|", "\\|"),
            each.steps,
        ]
        for each in in_order()
        if each.group in groups
    ]
    return markdown(["Instruction", "Meaning", "Steps"], rows)


def push_instructions():
    """A function that serves many types stands once."""
    rows = {}
    for each in PUSH_INSTRUCTIONS.values():
        if " " in each.name:
            continue
        kin = {
            other.stack for other in PUSH_INSTRUCTIONS.values() if other.function is each.function
        }
        letter = "T" if len(kin) > 5 else "N" if kin == {0, 1} else ""
        letter = letter or ("V" if TYPES[each.stack].startswith("vector") else "")
        name = each.name.replace(TYPES[each.stack], letter) if letter else each.name
        group = each.function.__module__.rpartition(".")[2]
        rows.setdefault(group, {})[f"`{name}{'_n' * (group == 'tags')}`"] = None
    return markdown(
        ["Group", "Instructions"], [[group, " ".join(names)] for group, names in rows.items()]
    )


def parameters(space):
    rows = [
        [f"`{each.name}`", str(each.default).lower(), each.help, ", ".join(each.choices)]
        for each in space
    ]
    return markdown(["Name", "Default", "Meaning", "Choices"], rows)


def families():
    shared = {"look", "restore", "restart", "swap"}
    rows = [
        [
            f"`{name}`",
            ", ".join(f"`{each.name}`" for each in family.options),
            ", ".join(family.features),
            family.budget_per_bit,
            ", ".join(
                each.name for each in in_order() if each.needs in family.kernels.keys() - shared
            ),
        ]
        for name, family in all_families().items()
        if name == family.name and family.kernels
    ]
    header = ["Family", "Generator options", "Features", "Budget per bit", "Extra instructions"]
    return markdown(header, rows)


def schemes():
    rows = [
        [f"`{name}`", ", ".join(f"`{each}`" for each in scheme.uses.split())]
        for name, scheme in SCHEMES.items()
    ]
    return markdown(["Scheme", "Parameters"], rows)


TABLES = {
    "schemes": schemes,
    "common": lambda: instructions("common"),
    "positions": lambda: instructions("positions", "flips"),
    "runs": lambda: instructions("runs"),
    "bits": lambda: instructions("bits"),
    "pairs": lambda: instructions("pairs"),
    "permutations": lambda: instructions("permutations"),
    "assignments": lambda: instructions("assignments"),
    "knobs": lambda: instructions("knobs"),
    "steering": lambda: instructions("steering"),
    "tokens": lambda: instructions("tokens"),
    "push_instructions": push_instructions,
    "families": families,
    "push": lambda: parameters(import_module("metaopt.solvers.push.settings").PARAMETERS),
    "moses": lambda: parameters(import_module("metaopt.solvers.moses.settings").PARAMETERS),
    "ga": lambda: parameters((*ga.parameters_for(catalogue.kind_named("bits")), ga.PENALTY)),
    "reading": lambda: parameters(reading.PARAMETERS),
    "outer": lambda: parameters(outer.PARAMETERS),
}


def refreshed(text):
    def table(found):
        return f"<!-- table: {found[1]} -->\n{TABLES[found[1]]()}\n<!-- end -->"

    return re.sub(r"<!-- table: (\w+) -->\n.*?<!-- end -->", table, text, flags=re.DOTALL)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(refreshed(page.read_text("utf-8")), "utf-8")
