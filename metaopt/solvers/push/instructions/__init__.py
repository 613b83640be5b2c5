"""Push's instructions, grouped by type. The parser, genes and interpreter read their table."""

from importlib import import_module

from metaopt.solvers.push.instructions.table import INSTRUCTIONS

# This order fixes the opcodes. Literals come first, and a group may name earlier instructions.
for _group in (
    "data",
    "stacks",
    "numbers",
    "logic",
    "code",
    "control",
    "sequences",
    "characters",
    "text",
    "printing",
    "tags",
    "mathematics",
):
    import_module(f"{__name__}.{_group}")

__all__ = ["INSTRUCTIONS"]
